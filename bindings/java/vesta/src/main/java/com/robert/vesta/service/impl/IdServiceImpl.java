package com.robert.vesta.service.impl;

import com.robert.vesta.service.impl.bean.IdType;
import com.robert.vesta.service.impl.provider.MachineIdProvider;
import nivid.vesta.AddedSettings;
import nivid.vesta.EmbeddedService;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.DisposableBean;

/** The service as a bean of its own. It opens in {@link #init}, and closes with its context. */
public class IdServiceImpl extends EmbeddedService implements BeanFactoryAware, DisposableBean {
    private BeanFactory beans;
    private MachineIdProvider machineIdProvider;

    /** A service that counts in seconds. */
    public IdServiceImpl() {
    }

    /** A service for the {@link IdType} with this name. */
    public IdServiceImpl(String type) {
        super(type);
    }

    /** A service for the {@link IdType} with this value. */
    public IdServiceImpl(long type) {
        super(IdType.parse(type).value());
    }

    /** A service for IDs of {@code type}. */
    public IdServiceImpl(IdType type) {
        super(type.value());
    }

    /** Asks the provider for the machine ID, and reserves that in the store. */
    public void init() {
        start(new AddedSettings(beans), this::findMachineId);
    }

    private long findMachineId() {
        if (machineIdProvider == null) {
            throw new IllegalStateException("machineIdProvider is not set; set it before init");
        }
        return machineIdProvider.getMachineId();
    }

    public void setMachineIdProvider(MachineIdProvider machineIdProvider) {
        this.machineIdProvider = machineIdProvider;
    }

    /** Has no effect, as in Vesta, whose {@code init} overwrote it: the provider decides. */
    public void setMachineId(long machineId) {
        // Accepted because bean files may have the property.
    }

    /** Has no effect, as in Vesta, whose {@code init} overwrote it: the constructor decides. */
    public void setType(long type) {
        // Accepted because bean files may have the property.
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void destroy() {
        stop();
    }
}
