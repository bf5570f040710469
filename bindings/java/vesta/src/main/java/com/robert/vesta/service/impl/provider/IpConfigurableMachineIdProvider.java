package com.robert.vesta.service.impl.provider;

import java.util.ArrayList;
import java.util.List;
import nivid.vesta.AddressProvider;

/** Gives this host's place in a list of addresses, from 0. */
public class IpConfigurableMachineIdProvider extends AddressProvider {
    private String ips;

    /** A provider that still needs {@link #setIps}. */
    public IpConfigurableMachineIdProvider() {
    }

    /** {@code ips} is as for {@link #setIps}. */
    public IpConfigurableMachineIdProvider(String ips) {
        this.ips = ips;
    }

    /** The addresses, with commas between them. */
    public void setIps(String ips) {
        this.ips = ips;
    }

    @Override
    protected long machineIdOf(String address) {
        List<String> listed = new ArrayList<>();
        for (String item : (ips == null ? "" : ips).split(",")) {
            listed.add(item.trim());
        }
        // Of an address that is listed twice, Vesta took the later place.
        int place = listed.lastIndexOf(address);
        if (place < 0) {
            throw new IllegalStateException(
                    "this host's address, " + address + ", is not among the ips " + listed
                            + "; add it at the end, so that the others keep their machine IDs");
        }
        return place;
    }
}
