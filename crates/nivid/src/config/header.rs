//! Settings as a message suggests them.

/// The heading of the table of the generator called `name`, with the quotes that TOML needs.
///
/// ```
/// use nivid::config::table_header;
///
/// assert_eq!(table_header("orders"), "[generators.orders]");
/// assert_eq!(table_header("eu.orders"), r#"[generators."eu.orders"]"#);
/// ```
pub fn table_header(name: &str) -> String {
    let generator = toml::Table::from_iter([(name.to_owned(), toml::Table::new().into())]);
    let settings = toml::Table::from_iter([("generators".to_owned(), generator.into())]);
    settings.to_string().trim().to_owned()
}
