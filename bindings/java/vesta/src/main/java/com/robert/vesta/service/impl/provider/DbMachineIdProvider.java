package com.robert.vesta.service.impl.provider;

import nivid.vesta.AddressProvider;
import nivid.vesta.MachineIdTable;
import org.springframework.jdbc.core.JdbcTemplate;

/** Gives the ID of this host's row in {@code DB_MACHINE_ID_PROVIDER}, taking a row if need be. */
public class DbMachineIdProvider extends AddressProvider {
    private JdbcTemplate jdbcTemplate;

    public JdbcTemplate getJdbcTemplate() {
        return jdbcTemplate;
    }

    public void setJdbcTemplate(JdbcTemplate jdbcTemplate) {
        this.jdbcTemplate = jdbcTemplate;
    }

    @Override
    protected long machineIdOf(String address) {
        if (jdbcTemplate == null) {
            throw new IllegalStateException("jdbcTemplate is not set; set it before init");
        }
        return MachineIdTable.rowOf(address, jdbcTemplate);
    }
}
