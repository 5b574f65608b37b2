//! The config reader.

mod for_tests;
mod host_variables;
mod sections;

use std::time::Duration;

use idgen::{Config, ErrorKind};

fn read(text: &str) -> String {
    format!("{:?}", text.parse::<Config>().unwrap_or_else(|error| panic!("{text:?}: {error}")))
}

fn refusal(text: &str) -> String {
    let error = text.parse::<Config>().expect_err(text);
    assert_eq!(error.kind(), ErrorKind::Config, "{text:?}");
    error.message().to_owned()
}

#[test]
fn every_key_is_read() {
    let text = "file:x step=5 max_step=50 prefetch=12.5% runway=1.5h timeout=250ms max_id=2147483647 create=FALSE max_sequences=3";
    let s = text.parse::<Config>().unwrap().settings().clone();
    assert_eq!(
        (s.step, s.max_step, s.prefetch, s.max_id, s.create, s.max_sequences),
        (5, 50, 0.125, i32::MAX as u64, false, 3)
    );
    assert_eq!((s.runway, s.timeout), (Duration::from_secs(5400), Duration::from_millis(250)));
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let spelt_out = "store=file:x ledger=none step=1000 max_step=1000000000 prefetch=10% runway=10m timeout=5s \
                     max_id=9223372036854775807 create=true max_sequences=100000";
    assert_eq!(read("file:x"), read(spelt_out));
}

#[test]
fn stores_are_found_where_the_url_says() {
    let cwd = std::env::current_dir().unwrap();
    let cases = [
        ("file:./ids", format!("file:{}/ids", cwd.display())),
        ("file:///a%20b/c#d", "file:/a b/c#d".into()),
        ("'file:/a b/it\\'s'", "file:/a b/it's".into()),
        ("file:${CARGO_MANIFEST_DIR}/$${x}", format!("file:{}/${{x}}", env!("CARGO_MANIFEST_DIR"))),
        ("redis://:p=w#@[::1]:7/2?prefix=a=b ledger=none", "redis://[::1]:7/2".into()),
        (
            "ledger=MySQL://u:p@ss@db/ids redis+cluster://a:1,b",
            "redis+cluster://a:1,b with ledger mysql://db/ids".into(),
        ),
    ];
    for (text, place) in cases {
        assert_eq!(text.parse::<Config>().unwrap().open_store().unwrap().describe(), place);
    }
}

#[test]
fn other_clients_urls_lead_to_the_same_place() {
    let cases = [
        (
            "jdbc:mysql://h/db?user=app&password=pw&useSSL=false&serverTimezone=UTC&characterEncoding=utf8",
            "mysql://h/db",
        ),
        ("JDBC:MariaDB://h:3307/db?user=me@azure&amp;password=", "mysql://h:3307/db"),
        ("r2dbc:mysql://app@h/db", "mysql://h/db"),
        ("mariadb://app@h/db", "mysql://h/db"),
        ("mysql+pymysql://app:pw@h/db?charset=utf8mb4", "mysql://h/db"),
        ("trilogy://app@h/db?pool=5", "mysql://h/db"),
        ("valkey://h?db=3 ledger=none", "redis://h/3"),
        ("valkey://h/3?db=3&socket_timeout=1 ledger=none", "redis://h/3"),
        ("valkey+cluster://a,b ledger=none", "redis+cluster://a,b"),
        ("valkey+sentinel://a/primary?db=3 ledger=none", "redis+sentinel://a/primary/3"),
        ("unix:///run/redis.sock?db=3 ledger=none", "redis+unix:///run/redis.sock"),
    ];
    for (text, place) in cases {
        let config = text.parse::<Config>().unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(config.open_store().unwrap().describe(), place);
    }
}

#[test]
fn what_cannot_be_honoured_in_another_clients_url_gets_its_cause() {
    let cases = [
        ("jdbc:postgresql://h/db", "PostgreSQL cannot be a store"),
        ("sqlite:///ids.db", "use a folder"),
        ("app:pw@tcp(h:3306)/db", "Go's MySQL driver"),
        ("jdbc:mysql:replication://a,b/db", "several hosts"),
        ("jdbc:mysql://a,b/db?user=app", "several hosts"),
        ("redis-sentinel://h/0", "redis+sentinel://"),
        ("mysql://app@h/db?useSSL=false&requireSSL=true", "disagree about TLS"),
        ("mysql://app@h/db?sslMode=REQUIRED&verifyServerCertificate=true", "disagree about TLS"),
        ("mysql://app@h/db?useSSL=maybe", "true or false"),
        ("mysql://app@h/db?trustCertificateKeyStoreUrl=file:x", "only from a PEM file"),
        ("mysql://app@h/db?ssl_cert=x", "client certificates"),
        ("mysql://app@h/db?allowPublicKeyRetrieval=false", "RSA key"),
        ("mysql://app@h/db?enabledTLSProtocols=TLSv1.3", "always both allowed"),
        ("mysql://app@h/db?sessionVariables=x", "unknown URL parameter \"sessionvariables\""),
        ("mysql://app@h/db?user=other", "user is given twice"),
        ("mysql://app:pw@h/db?password_env=PW", "password is given twice"),
        ("mysql://app@h/db?password_env=IDGEN_NEVER_SET", "IDGEN_NEVER_SET is not set"),
        ("mysql://app:p@ss/w%rd@h/db", "password_env=NAME"),
        ("rediss://h?ssl_cert_reqs=none ledger=none", "always checked"),
        ("redis://h?ssl_cert_reqs=required ledger=none", "needs TLS"),
        ("rediss://h?ssl=false ledger=none", "the scheme asks for TLS"),
        ("redis://h/1?db=2 ledger=none", "different databases"),
        ("redis://h?username=app ledger=none", "needs a password"),
        ("mysql://app@h/db?password=pw setp=5", "did you mean \"step\""),
        ("file:x?password_env=PW", "unknown URL parameter"),
    ];
    for (text, cause) in cases {
        assert!(refusal(text).contains(cause), "{text:?}: {}", refusal(text));
    }
}

#[test]
fn a_hint_is_given_only_when_it_is_close() {
    for text in ["http://h/db", "mysql://app@h/db?cache=true", "redis://h?family=6 ledger=none", "file:x size=5"] {
        assert!(refusal(text).contains("unknown") && !refusal(text).contains("did you mean"), "{}", refusal(text));
    }
}

#[test]
fn what_other_formats_leave_in_the_text_is_named() {
    let cases = [
        ("export IDGEN_CONFIG=file:x", "sets a variable"),
        ("file:x \\\n step=5", "backslash"),
        (">-\n  file:x", "YAML"),
        ("mysql://app@h/db?table=t &layout=leaf", "cut by white space"),
        ("store=“file:x”", "curly quote"),
        ("\"file:x step=5\"", "runs on into a key=value pair"),
        ("file:x,step=5", "runs on into a key=value pair"),
    ];
    for (text, cause) in cases {
        assert!(refusal(text).contains(cause), "{text:?}: {}", refusal(text));
    }
}

#[test]
fn a_bad_config_gets_its_cause() {
    let cases = [
        ("", "names no store"),
        ("# file:x", "names no store"),
        ("./ids", "neither key=value nor a URL"),
        ("store=/var/ids", "expected a URL"),
        ("file:x setp=5", "did you mean \"step\""),
        ("file:x\n\nmax-id=5", "line 3: unknown key \"max-id\"; did you mean \"max_id\""),
        ("file:x step: 5", "step needs '='"),
        ("file:x step=", "step: the value is empty"),
        ("file:x step= timeout=1s", "step: the value is empty"),
        ("file:x step= # none", "step: the value is empty"),
        ("store=\nfile:x", "line 1: store: the value is empty"),
        ("file:x step=1 STEP=1", "given twice"),
        ("file:x file:y", "given twice"),
        ("file:x step=0", "step must be from 1"),
        ("file:x step=-1", "whole number"),
        ("file:x step=1,000", "not \"1,000\""),
        ("file:x step=99999999999999999999", "too large"),
        ("file:x max_id=9223372036854775808", "max_id must be"),
        ("file:x step=10 max_step=5", "above max_step"),
        ("file:x timeout=5", "with a unit"),
        ("file:x timeout=5 s", "right after its number"),
        ("file:x timeout=0s", "timeout must be"),
        ("file:x runway=99999999999999999999999h", "too long"),
        ("file:x prefetch=0.1", "percentage"),
        ("file:x prefetch=101%", "0% to 100%"),
        ("file:x create=maybe", "true or false"),
        ("store='file:x", "not closed"),
        ("store='file:x'y", "follows the closing quote"),
        ("file:", "file:./relative/path"),
        ("file://ids", "file:./relative/path"),
        ("file:~/ids", "${HOME}"),
        ("file:${IDGEN_NEVER_SET}", "IDGEN_NEVER_SET is not set"),
        ("file:${a b}", "neither key=value"),
        ("file:${}", "${NAME}"),
        ("mysq://u@h/d", "did you mean \"mysql\""),
        ("mysql://u@h", "a user and a database"),
        ("mysql://u@h:99999/d", "port"),
        ("mysql://u@h/d?tabel=t", "did you mean \"table\""),
        ("mysql://u@h/d?table=a&table=b", "given twice"),
        ("mysql://u@h/d?table=", "is empty"),
        ("mysql://u@h/d?table=a`b", "table's name"),
        ("redis://h", "ledger=none"),
        ("redis://h ledger=redis://g", "durable"),
        ("redis://h/x ledger=none", "must be a number"),
        ("file:x ledger=file:x", "the store itself"),
    ];
    for (text, cause) in cases {
        assert!(refusal(text).contains(cause), "{text:?}: {}", refusal(text));
    }
    assert!(refusal(&format!("file:x #{}", "x".repeat(65_536))).contains("64 KiB"));
}

#[test]
fn any_layout_of_the_same_pairs_reads_the_same() {
    let pairs = [("store", "redis://h:1?prefix=a#b"), ("ledger", "mysql://u:p=@h/d"), ("step", "7"), ("timeout", "2s")];
    let plain = read(&pairs.map(|(key, value)| format!("{key}={value}")).join(" "));
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        let mut shuffled = pairs;
        random.shuffle(&mut shuffled);
        let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
        let mut text = pick(&["", "\u{feff}", "# it's \"ours\" step=1\r\n", "\n \t"]).to_owned();
        for (key, value) in shuffled {
            let key = if pick(&["upper", ""]).is_empty() { key.to_owned() } else { key.to_uppercase() };
            let (equals, quote) = (pick(&["=", " = ", "\t=", "= "]), pick(&["", "'", "\""]));
            text += &format!(
                "{key}{equals}{quote}{value}{quote}{}",
                pick(&[" ", "\n", "\r\n", "\r", "\u{a0}", " # a@b = c\n\n"])
            );
        }
        assert_eq!(read(&text), plain, "{text:?}");
    }
}

#[test]
fn no_slip_in_a_password_shows_it() {
    let forms = [
        "mysql://app:{}@h/d",
        "store='mysql://app:{}@h/d'",
        "redis://:{}@h ledger=none",
        "file:x\nledger = zk://u:{}@h/p",
        "jdbc:mysql://h/d?user=app&password={}&useSSL=false",
        "redis://h?password={} ledger=none",
        "mysql://app@h/d?password_env={}",
        "file:x stpe=mysql://app:{}@h/d",
        "file:x step=mysql://app:{}@h/d",
    ];
    let marks = ["", " ", "/", "?", "#", "@", ":", "=", "&", ",", "'", "\"", "%", "%ff", "${", "\\", "[", "\n"];
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let password: String =
            (0..random.usize(1..4)).flat_map(|_| [random.choice(marks).unwrap(), "hunter"]).collect();
        let text = random.choice(forms).unwrap().replace("{}", &password);
        let shown = text.parse::<Config>().map_or_else(|error| error.to_string(), |config| format!("{config:?}"));
        assert!(!shown.to_lowercase().contains("hunter"), "{text:?}: {shown}");
    }
}

#[test]
fn any_text_is_read_or_refused() {
    let parts = "store ledger step timeout prefetch = = : // / ? & @ , [ ] % %00 %e8 ${ } $ ' \" \\ # file mysql redis zk +sentinel +unix 1 . s 订 \u{feff} \0 \n";
    let parts: Vec<_> = parts.split(' ').chain([" "; 3]).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..50_000 {
        let text: String = (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]).collect();
        assert!(text.parse::<Config>().err().is_none_or(|error| error.kind() == ErrorKind::Config), "{text:?}");
    }
}

#[test]
fn a_folder_that_exists_opens_although_its_path_runs_on() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("ids,step=5");
    let parse = || format!("file:{}", path.display()).parse::<idgen::Config>();
    assert!(parse().is_err());
    std::fs::create_dir(&path).unwrap();
    assert_eq!(parse().unwrap().settings().step, 1000);
}

#[test]
fn a_list_of_mirrors_is_told_to_repeat_the_key() {
    let error = "file:a mirror=mysql://db/ids,redis://cache".parse::<idgen::Config>().unwrap_err();
    assert!(error.message().contains("write mirror= before each"), "{error}");
}
