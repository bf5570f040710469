CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, user_id bigint);
CREATE TABLE IF NOT EXISTS purchase (id bigint PRIMARY KEY, user_id bigint);
CREATE TABLE IF NOT EXISTS payment (id bigint PRIMARY KEY, user_id bigint);
CREATE TABLE IF NOT EXISTS invoice (id text PRIMARY KEY, note text);
CREATE TABLE IF NOT EXISTS ticket (id bigint, tenant text, PRIMARY KEY (tenant, id));
CREATE TABLE IF NOT EXISTS visit (id uuid PRIMARY KEY);
CREATE TABLE IF NOT EXISTS note (id bigint PRIMARY KEY, note text);
CREATE TABLE IF NOT EXISTS basket (id bigint PRIMARY KEY, note text);
CREATE TABLE IF NOT EXISTS item (id bigint PRIMARY KEY, basket bigint, basket_key int, note text);
