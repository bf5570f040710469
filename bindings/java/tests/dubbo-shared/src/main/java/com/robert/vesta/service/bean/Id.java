package com.robert.vesta.service.bean;

import java.io.Serializable;
import java.util.Arrays;

/** The parts of an ID. Hessian fills the fields by their names. */
public final class Id implements Serializable {
  private static final long serialVersionUID = 6870931236218221183L;

  private long machine;
  private long seq;
  private long time;
  private long genMethod;
  private long type;
  private long version;

  @Override
  public String toString() {
    return Arrays.toString(new long[] {version, type, genMethod, time, seq, machine});
  }
}
