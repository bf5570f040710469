//! What a caller learns who may see only some generators.

use std::fs;
use std::sync::Arc;

use nivid::config::Scope;
use nivid::config::{Overrides, Settings};
use nivid::query::{Decode, Decoding, LayoutChoice, Make, Route};
use nivid::report::Status;
use nivid::{ErrorKind, Layout, MemoryStore, Snowflake, Store};

fn settings() -> Settings {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    let text = "[generators.orders]\nlayout = 'twitter'\n\
                [generators.secret]\nlayout = 'twitter'\n\
                [generators.secret-serial]\nkind = 'serial'\ntemplate = 'S-{seq:4}'\n";
    fs::write(&file, text).unwrap();
    let config = Some(file.path());
    Settings::load(Overrides {
        config,
        store: None,
    })
    .unwrap()
}

fn is_orders(name: &str) -> bool {
    name == "orders"
}

fn make(generator: Option<&str>) -> Make {
    Make {
        time: "now".into(),
        choice: LayoutChoice {
            generator: generator.map(Into::into),
            ..LayoutChoice::default()
        },
        ..Make::default()
    }
}

#[test]
fn a_hidden_generator_is_refused_as_one_that_does_not_exist() {
    let settings = settings();
    let scope = Scope::only(&settings, &is_orders);
    let [hidden, missing] = ["secret", "secrets"].map(|name| {
        let error = make(Some(name)).run(scope).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnknownGenerator);
        error.message().replacen(name, "NAME", 1)
    });
    assert_eq!(hidden, missing);
    assert!(!hidden.contains("secret") && !hidden.contains(".toml"));
}

#[test]
fn the_default_is_the_only_generator_in_sight() {
    let settings = settings();
    let made = make(None).run(Scope::only(&settings, &is_orders));
    assert_eq!(made.unwrap().layout, "twitter");

    let error = make(None).run(Scope::only(&settings, &|_| false));
    let message = error.unwrap_err().to_string();
    assert!(!message.contains("secret") && !message.contains(".toml"));
}

#[test]
fn guesses_leave_out_hidden_generators() {
    let settings = settings();
    let decoder = |scope| Decode::default().decoder(scope).unwrap();
    let all = decoder(Scope::all(&settings));
    let some = decoder(Scope::only(&settings, &is_orders));
    let id = "1050118621198921728";
    assert!(format!("{:?}", all.decode(id)).contains("secret"));
    let guessed = format!("{:?}", some.decode(id));
    assert!(guessed.contains("orders") && !guessed.contains("secret"));

    assert!(matches!(all.decode("S-0001"), Ok(Decoding::Known(_))));
    assert!(some.decode("S-0001").is_err());
}

#[test]
fn parameters_that_contradict_each_other_are_refused() {
    let settings = settings();
    let scope = Scope::all(&settings);
    let mut both = make(Some("orders"));
    let route = Route {
        shards: Some("4".into()),
        hash_keys: true,
        choice: both.choice.clone(),
        ..Route::default()
    };
    let error = route.routing(scope).unwrap_err();
    assert!(
        error
            .message()
            .contains("leave out `hash_keys`, or give `layout`")
    );

    both.choice.tick = Some("1s".into());
    assert!(both.run(scope).unwrap_err().message().contains("leave out"));
}

#[test]
fn status_leaves_out_hidden_generators_and_their_holders() {
    let settings = settings();
    let store: Arc<dyn Store> = Arc::new(MemoryStore::new());
    let builder = Snowflake::builder("secret-neighbour");
    let builder = builder.layout(Layout::preset("twitter").unwrap());
    let _neighbour = builder.open(Arc::clone(&store)).unwrap();

    let all = Status::read(Scope::all(&settings), Some(&store)).unwrap();
    assert!(all.generators[0].holders.is_empty());
    let neighbour = all.generators.last().unwrap();
    assert_eq!(neighbour.holders[0].generator, "secret-neighbour");
    let some = Status::read(Scope::only(&settings, &is_orders), Some(&store)).unwrap();
    assert_eq!(some.generators[0].name, "orders");
    assert!(!format!("{some:?}").contains("secret"));
}
