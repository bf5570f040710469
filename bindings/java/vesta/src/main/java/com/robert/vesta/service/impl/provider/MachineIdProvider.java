package com.robert.vesta.service.impl.provider;

/** Chooses a service's machine ID. The store refuses one that another process holds. */
public interface MachineIdProvider {
    /** A number from 0 to 1023. */
    long getMachineId();
}
