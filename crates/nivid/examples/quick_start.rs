//! The README's example.

fn main() -> nivid::Result<()> {
    let store = nivid::FileStore::open("nivid-state")?;
    let orders = nivid::Snowflake::builder("orders").open(store)?;

    let id = orders.next_id()?; // the generator is Clone + Send + Sync
    let made = orders.layout().decode(id)?;
    println!("{id} at {}", nivid::time::format_time(made.unix_ms()));
    orders.close()
}
