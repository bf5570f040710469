package com.robert.vesta.service.factory;

import com.robert.vesta.service.impl.provider.DbMachineIdProvider;
import com.robert.vesta.service.impl.provider.IpConfigurableMachineIdProvider;
import com.robert.vesta.service.intf.IdService;
import nivid.vesta.AddedSettings;
import nivid.vesta.EmbeddedService;
import nivid.vesta.MachineIdTable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;

/** Makes an {@link IdService} in {@link #init}, and closes it with the Spring context. */
public class IdServiceFactoryBean
        implements FactoryBean<IdService>, BeanFactoryAware, DisposableBean {
    /** Where the machine ID comes from. */
    public enum Type {
        /** The property {@code machineId}. */
        PROPERTY,
        /** This host's place in {@code ips}. */
        IP_CONFIGURABLE,
        /** This host's row in a MySQL table. */
        DB
    }

    private static final long UNSET = -1;

    private final EmbeddedService service = new EmbeddedService();
    private BeanFactory beans;
    private Type providerType;
    private long machineId;
    private String ips;
    private String dbUrl;
    private String dbName;
    private String dbUser;
    private String dbPassword;
    private long genMethod = UNSET;
    private long type = UNSET;
    private long version = UNSET;

    /** Finds the machine ID, and reserves it in the store. */
    public void init() {
        if (providerType == null) {
            throw new IllegalArgumentException(
                    "providerType is not set; use PROPERTY, IP_CONFIGURABLE or DB");
        }
        service.useFactoryType(orZero(type));
        service.setGenMethod(orZero(genMethod));
        service.setVersion(orZero(version));
        service.start(new AddedSettings(beans), this::findMachineId);
    }

    private static long orZero(long value) {
        return value == UNSET ? 0 : value;
    }

    private long findMachineId() {
        if (providerType == Type.PROPERTY) {
            return machineId;
        }
        if (providerType == Type.IP_CONFIGURABLE) {
            IpConfigurableMachineIdProvider list = new IpConfigurableMachineIdProvider();
            list.setBeanFactory(beans);
            list.setIps(ips);
            return list.getMachineId();
        }
        DbMachineIdProvider table = new DbMachineIdProvider();
        table.setBeanFactory(beans);
        table.setJdbcTemplate(MachineIdTable.connect(dbUrl, dbName, dbUser, dbPassword));
        return table.getMachineId();
    }

    @Override
    public IdService getObject() {
        return service;
    }

    @Override
    public Class<?> getObjectType() {
        return IdService.class;
    }

    @Override
    public boolean isSingleton() {
        return true;
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void destroy() {
        service.stop();
    }

    public Type getProviderType() {
        return providerType;
    }

    public void setProviderType(Type providerType) {
        this.providerType = providerType;
    }

    public long getMachineId() {
        return machineId;
    }

    public void setMachineId(long machineId) {
        this.machineId = machineId;
    }

    public String getIps() {
        return ips;
    }

    public void setIps(String ips) {
        this.ips = ips;
    }

    public String getDbUrl() {
        return dbUrl;
    }

    public void setDbUrl(String dbUrl) {
        this.dbUrl = dbUrl;
    }

    public String getDbName() {
        return dbName;
    }

    public void setDbName(String dbName) {
        this.dbName = dbName;
    }

    public String getDbUser() {
        return dbUser;
    }

    public void setDbUser(String dbUser) {
        this.dbUser = dbUser;
    }

    public String getDbPassword() {
        return dbPassword;
    }

    public void setDbPassword(String dbPassword) {
        this.dbPassword = dbPassword;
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
}
