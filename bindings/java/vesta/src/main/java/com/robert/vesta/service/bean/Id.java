package com.robert.vesta.service.bean;

import java.io.Serializable;

/** The fields of an ID. Its serialized form is Vesta's, so either can read the other's. */
public class Id implements Serializable {
    private static final long serialVersionUID = 6870931236218221183L;

    private long machine;
    private long seq;
    private long time;
    private long genMethod;
    private long type;
    private long version;

    /** All fields are 0. */
    public Id() {
    }

    /** Vesta's first generation took {@code seq}, {@code time} and {@code machine} first. */
    public Id(long machine, long seq, long time, long genMethod, long type, long version) {
        this.machine = machine;
        this.seq = seq;
        this.time = time;
        this.genMethod = genMethod;
        this.type = type;
        this.version = version;
    }

    public long getMachine() {
        return machine;
    }

    public void setMachine(long machine) {
        this.machine = machine;
    }

    public long getSeq() {
        return seq;
    }

    public void setSeq(long seq) {
        this.seq = seq;
    }

    public long getTime() {
        return time;
    }

    public void setTime(long time) {
        this.time = time;
    }

    public long getGenMethod() {
        return genMethod;
    }

    public void setGenMethod(long genMethod) {
        this.genMethod = genMethod;
    }

    public long getType() {
        return type;
    }

    public void setType(long type) {
        this.type = type;
    }

    public long getVersion() {
        return version;
    }

    public void setVersion(long version) {
        this.version = version;
    }

    @Override
    public String toString() {
        return "[machine=" + machine + ",seq=" + seq + ",time=" + time + ",genMethod=" + genMethod
                + ",type=" + type + ",version=" + version + "]";
    }
}
