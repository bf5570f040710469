package nivid.vesta;

import com.robert.vesta.service.impl.provider.MachineIdProvider;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;

/** A provider that derives the machine ID from this host's address. */
public abstract class AddressProvider implements MachineIdProvider, BeanFactoryAware {
    private BeanFactory beans;
    private Long machineId;

    /** The machine ID of the host with {@code address}. */
    protected abstract long machineIdOf(String address);

    /** Finds the machine ID, unless {@code vesta.machines} makes it unnecessary. */
    public synchronized void init() {
        machineId = null;
        if (new AddedSettings(beans).find(AddedSettings.MACHINES) == null) {
            getMachineId();
        }
    }

    @Override
    public synchronized long getMachineId() {
        if (machineId == null) {
            String stated = new AddedSettings(beans).find("vesta.ip");
            machineId = machineIdOf(stated != null ? stated : lastPrivate(hostAddresses()));
        }
        return machineId;
    }

    public synchronized void setMachineId(long machineId) {
        this.machineId = machineId;
    }

    @Override
    public synchronized void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    /** The address that Vesta takes, so that a host keeps the machine ID that it had. */
    static String lastPrivate(List<InetAddress> addresses) {
        for (int i = addresses.size() - 1; i >= 0; i--) {
            if (addresses.get(i).isSiteLocalAddress()) {
                return addresses.get(i).getHostAddress();
            }
        }
        throw new IllegalStateException(
                "this host has no private address, such as 10.0.0.1, to find its machine ID by;"
                        + " set vesta.ip to the address that stands for it");
    }

    private static List<InetAddress> hostAddresses() {
        List<InetAddress> addresses = new ArrayList<>();
        try {
            for (NetworkInterface each :
                    Collections.list(NetworkInterface.getNetworkInterfaces())) {
                addresses.addAll(Collections.list(each.getInetAddresses()));
            }
        } catch (SocketException failure) {
            throw new IllegalStateException(
                    "cannot list this host's addresses; set vesta.ip", failure);
        }
        return addresses;
    }
}
