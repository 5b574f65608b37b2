//! Variables that the host looks up, as Spring's properties are.

use idgen::{Config, ErrorKind, Generator, Result};

const PROPERTIES: &[(&str, &str)] = &[
    ("db.password", "a@/%$# +&?b"),
    ("db.host", "db:3306\r\n"),
    ("db.url", "mysql://app:${db.password}@db/ids"),
    ("jdbc.url", "jdbc:mysql://db/ids"),
    ("odd-password", "p@/${x}${ \"w"),
    ("hosts[0]", "first"),
    ("which", "host"),
    ("sign", "$"),
    ("prefix", "No. \""),
    ("quoted", "'q'"),
    ("whole", "${pairs}"),
    ("pairs", "# ours\nstore=zk://${db.host}/ids\nstep=5"),
    ("loop", "x${loop}"),
    ("ping", "${pong}"),
    ("pong", "${ping}"),
];

fn read(text: &str) -> Result<Config> {
    Config::parse_with(text, |name| {
        let own = PROPERTIES.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
        own.or_else(|| std::env::var(name).ok())
    })
}

fn first_text(format: &str) -> String {
    Generator::from_config(&read(&format!("memory: [a] format={format}")).unwrap()).unwrap().next_text("a").unwrap()
}

#[test]
fn placeholders_lead_to_the_store() {
    let cases = [
        ("mysql://app:${db.password}@${db.host}/ids step=5", "mysql://db:3306/ids"),
        ("\u{feff}store = ${db.url}", "mysql://db/ids"),
        ("store=${jdbc.url}?user=app&password=${db.password}", "mysql://db/ids"),
        ("mysql://app:${odd-password}@db/ids", "mysql://db/ids"),
        ("mysql://app@db/ids?password_env=db.password", "mysql://db/ids"),
        ("mysql://app:${unset:a b}@${unset:${db.host}}/ids", "mysql://db:3306/ids"),
        ("store=${unset:mysql://app:${db.password}@db/ids}", "mysql://db/ids"),
        ("zk://${hosts[0]},${db.${which}}/ids # was ${gone}\n[\"${a}\"]", "zk://first,db:3306/ids"),
        ("\"store=zk://${db.host}/ids step=5\"", "zk://db:3306/ids"),
        (" ${whole}\n", "zk://db:3306/ids"),
        ("${unset:zk://h/ids step=5}", "zk://h/ids"),
    ];
    for (text, place) in cases {
        let config = read(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(config.open_store().unwrap().describe(), place);
    }
    assert_eq!(read("${whole}").unwrap().settings().step, 5);
}

#[test]
fn a_value_outside_a_url_is_filled_in_as_it_is() {
    assert_eq!(first_text("${prefix}{n}"), "No. \"1");
    assert_eq!(first_text("${sign}{n}"), "$1");
    assert_eq!(first_text("$${n}${quoted}"), "$1'q'");
    assert_eq!(first_text("go?to=${db.password}{n}"), "go?to=a@/%$# +&?b1");
    assert_eq!(first_text("${unset:No. {n:3}}"), "No. 001");
    assert_eq!(first_text("${unset:}{n}-${CARGO_PKG_NAME:none}"), "1-idgen");
}

#[test]
fn the_hosts_value_wins_over_the_environments() {
    let config = Config::parse_with("zk://${CARGO_PKG_NAME}/ids", |_| Some("ours".into())).unwrap();
    assert_eq!(config.open_store().unwrap().describe(), "zk://ours/ids");
    assert!(Config::parse_with("zk://${CARGO_PKG_NAME}/ids", |_| None).is_err());
}

#[test]
fn a_placeholder_without_a_value_is_named_and_the_password_is_not() {
    let cases = [
        ("mysql://app:hunter2@${db.hots}/ids", "db.hots is not set"),
        ("mysql://app:hunter2@db/${loop}", "loop refers to itself"),
        ("mysql://app:${loop}@db/ids", "loop refers to itself"),
        ("${ping}", "ping refers to itself"),
        ("${unset}", "unset is not set"),
        ("mysql://app:${hunter2@db/ids", "${name:default}"),
        ("mysql://app:${hunter2!}@db/ids", "that it names is not set"),
        ("mysql://app@db/ids?password_env=hunter2", "that it names is not set"),
    ];
    for (text, cause) in cases {
        let error = read(text).unwrap_err();
        assert!(error.message().contains(cause) && !error.message().contains("hunter"), "{text:?}: {error}");
    }
}

#[test]
fn placeholders_that_never_end_are_refused() {
    let nested = format!("store=file:{}x{}", "${a:".repeat(10_000), "}".repeat(10_000));
    assert!(read(&nested).unwrap_err().message().contains("nested"));
    let doubling = |name: &str| Some(if name.len() < 30 { format!("${{{name}a}}${{{name}b}}") } else { String::new() });
    assert!(Config::parse_with("file:x${a}", doubling).unwrap_err().message().contains("64 KiB"));
}

#[test]
fn the_environment_has_no_defaults_and_no_dotted_names() {
    for text in ["file:${UNSET:x}", "file:${a.b}"] {
        assert!(crate::refusal(text).contains("${NAME}"));
    }
}

#[test]
fn any_text_is_read_or_refused() {
    let parts =
        ["${", "${", "}", "}", "{", ":", "$", " ", "loop", "which", "db.url", "zk://", "@", "=", "\0", "订", "'"];
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
        assert!(read(&text).err().is_none_or(|error| error.kind() == ErrorKind::Config), "{text:?}");
    }
}
