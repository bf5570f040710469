package com.robert.vesta.service.impl.provider;

/** Gives the machine ID that it was set to. */
public class PropertyMachineIdProvider implements MachineIdProvider {
    private long machineId;

    @Override
    public long getMachineId() {
        return machineId;
    }

    public void setMachineId(long machineId) {
        this.machineId = machineId;
    }
}
