//! Translates the URLs of other clients (JDBC, SQLAlchemy, Rails, redis-py and so on), so that a
//! store sees only its own scheme and parameters.
//!
//! A parameter that is in no table here is passed on, for the store to use or refuse.

use super::tls_mode::{Requirement, Requirements};
use super::{Parameter, Url};
use crate::error::{Error, Result};
use Rule::*;

/// Other names for the part of a scheme before its `+`.
const PROTOCOLS: &[(&str, &str)] = &[
    ("mariadb mysql2 trilogy", "mysql"),
    ("valkey", "redis"),
    ("valkeys", "rediss"),
    ("unix", "redis+unix"),
    ("zookeeper", "zk"),
];
/// SQLAlchemy's drivers, as in `mysql+pymysql`.
const MYSQL_DRIVERS: &str = "pymysql mysqldb mysqlconnector mariadbconnector aiomysql asyncmy cymysql";
/// With these, turning TLS on also checks the certificate and its host name.
const VERIFYING_CLIENTS: &str = "mariadb pymysql aiomysql asyncmy";

const ONE_SERVER: &str = "name one host that always leads to the primary, as in mysql://user:password@host/database";
const OTHER_STORE: &str = "use mysql://, redis://, zk:// or file:";
/// Schemes that cannot work: their names, the cause and the fix.
const FOREIGN_SCHEMES: &[(&str, &str, &str)] = &[
    ("postgres postgresql pgsql cockroachdb", "PostgreSQL cannot be a store", OTHER_STORE),
    ("sqlite sqlite3 h2", "an embedded database cannot be a store", "use a folder, as in file:./ids"),
    ("oracle sqlserver mssql db2 mongodb etcd", "this kind of database cannot be a store", OTHER_STORE),
    ("mysqlx", "MySQL's X Protocol is not supported", "use mysql:// and the classic port, usually 3306"),
    (
        "redis-sentinel rediss-sentinel sentinel",
        "this form of a Sentinel URL is not supported",
        "write redis+sentinel://host:26379/primary-name, or rediss+sentinel:// for TLS",
    ),
];

#[derive(Clone, Copy)]
enum Rule {
    /// It tunes the other client, and has no bearing on leases or security.
    Ignore,
    Rename(&'static str),
    Refuse(&'static str),
    /// Ignored if its value is one of these, which ask for what idgen does anyway. Any other value is refused,
    /// with this reason.
    Only(&'static str, &'static str),
    User,
    Password,
    /// A list of the TLS versions that may be used.
    TlsVersions,
    /// MySQL's `ssl-mode` under another name.
    Mode,
    /// What MySQL's TLS is to do if the value is true, and if it is false.
    Switch(Requirement, Requirement),
    RedisDatabase,
    RedisTls,
    /// Asks Redis's TLS to check the certificate, if its value is one of these.
    RedisVerify(&'static str),
}

const TRUE: &str = "true 1 yes on";
const FALSE: &str = "false 0 no off";

// Names are compared without case, `_` and `-`.
const EVERY_LOGIN: &[(&str, Rule)] = &[("user username", User), ("password passwd", Password)];

const MYSQL: &[(&str, Rule)] = &[
    ("ssl-mode tls sslaccept", Mode),
    ("useSSL ssl", Switch(Requirement::REQUIRE, Requirement::DISABLE)),
    ("requireSSL", Switch(Requirement::REQUIRE, Requirement::Nothing)),
    ("ssl_disabled", Switch(Requirement::DISABLE, Requirement::Nothing)),
    ("verifyServerCertificate ssl_verify_cert", Switch(Requirement::CHECK_CA, Requirement::SKIP_CA)),
    ("trustServerCertificate", Switch(Requirement::SKIP_CA, Requirement::CHECK_CA)),
    ("ssl_verify_identity ssl_check_hostname sslverify", Switch(Requirement::CHECK_HOST, Requirement::SKIP_HOST)),
    ("disableSslHostnameVerification", Switch(Requirement::SKIP_HOST, Requirement::Nothing)),
    ("ssl_ca serverSslCert", Rename("ssl-ca")),
    ("unix_socket localSocket socketPath", Rename("socket")),
    ("enabledTLSProtocols tlsVersions tls_version enabledSslProtocolSuites", TlsVersions),
    (
        "trustCertificateKeyStoreUrl trustCertificateKeyStoreType trustCertificateKeyStorePassword trustStore \
         trustStoreType trustStorePassword ssl_capath",
        Refuse("CAs can be read only from a PEM file, which ssl-ca= names"),
    ),
    (
        "clientCertificateKeyStoreUrl clientCertificateKeyStoreType clientCertificateKeyStorePassword keyStore \
         keyStoreType keyStorePassword ssl_cert ssl_key sslidentity",
        Refuse("client certificates are not supported for MySQL"),
    ),
    ("ssl_cipher enabledSSLCipherSuites tlsCiphersuites", Refuse("the cipher suites cannot be chosen")),
    ("ssl_crl ssl_crlpath", Refuse("revocation lists are not checked")),
    ("serverRSAPublicKeyFile", Refuse("the server's RSA key cannot be pinned, so use ssl-mode=VERIFY_IDENTITY")),
    ("allowPublicKeyRetrieval", Only(TRUE, "a login without TLS always asks the server for its RSA key")),
    (
        // Text, time and types.
        "charset characterEncoding characterSetResults collation connectionCollation encoding useUnicode \
         serverTimezone connectionTimeZone forceConnectionTimeZoneToSession preserveInstants timezone useTimezone \
         useLegacyDatetimeCode useJDBCCompliantTimezoneShift zeroDateTimeBehavior parseTime loc tinyInt1isBit \
         transformedBitIsBoolean yearIsDateType jdbcCompliantTruncation binary_prefix serverVersion",
        Ignore,
    ),
    (
        // Statements and results.
        "allowMultiQueries multiStatements rewriteBatchedStatements useBulkStmts cachePrepStmts prepStmtCacheSize \
         prepStmtCacheSqlLimit useServerPrepStmts interpolateParams useCursorFetch defaultFetchSize useAffectedRows \
         cacheResultSetMetadata cacheServerConfiguration useLocalSessionState useLocalTransactionState \
         elideSetAutoCommits autocommit maintainTimeStats nullCatalogMeansCurrent nullDatabaseMeansCurrent \
         nullNamePatternMatchesAll useInformationSchema useOldAliasMetadataBehavior allowLoadLocalInfile local_infile \
         maxAllowedPacket useCompression compress profileSQL logSlowQueries createDatabaseIfNotExist",
        Ignore,
    ),
    (
        // Connections, which the `timeout` key and the store's own pool govern.
        "autoReconnect autoReconnectForPools reconnect maxReconnects initialTimeout failOverReadOnly timeout \
         connectTimeout socketTimeout readTimeout writeTimeout tcpKeepAlive tcpNoDelay pool pool_timeout \
         pool_recycle connection_limit connectionAttributes program_name permitMysqlScheme use_pure",
        Ignore,
    ),
];

const REDIS: &[(&str, Rule)] = &[
    ("db database", RedisDatabase),
    ("ssl tls", RedisTls),
    ("ssl_cert_reqs", RedisVerify("required cert_required 2")),
    ("ssl_check_hostname", RedisVerify(TRUE)),
    ("verifyPeer", RedisVerify("full true")),
    ("skip_verify insecure", RedisVerify(FALSE)),
    ("ssl_ca_certs ssl_ca", Rename("cacert")),
    ("ssl_certfile", Rename("cert")),
    ("ssl_keyfile", Rename("key")),
    ("ssl_ca_path ssl_ca_data", Refuse("CAs can be read only from a PEM file, which cacert= names")),
    ("ssl_password", Refuse("an encrypted key cannot be read")),
    ("ssl_ciphers ssl_min_version", Refuse("the cipher suites and the TLS version cannot be chosen")),
    (
        "timeout socket_timeout socket_connect_timeout connect_timeout dial_timeout read_timeout write_timeout \
         socket_keepalive health_check_interval retry_on_timeout max_retries min_retry_backoff max_retry_backoff \
         pool_size pool_timeout min_idle_conns max_idle_conns idle_timeout conn_max_idle_time conn_max_lifetime \
         decode_responses encoding encoding_errors charset protocol client_name lib_name lib_version",
        Ignore,
    ),
];

const ZOOKEEPER: &[(&str, Rule)] = &[("timeout sessionTimeout connectionTimeout", Ignore)];

/// Go's `user:password@tcp(host)/database`.
pub fn is_go_address(text: &str) -> bool {
    let after_login = text.rsplit_once('@').map_or("", |(_, rest)| rest);
    !text.starts_with("file:") && ["tcp(", "unix("].iter().any(|network| after_login.starts_with(network))
}

/// Takes `jdbc:` off the text, and refuses the forms that have no translation.
pub fn plain_url(text: &str) -> Result<&str> {
    if is_go_address(text) {
        return Err(Error::config("this is the form of Go's MySQL driver, not a URL")
            .with_fix("write user:password@tcp(host:3306)/database as mysql://user:password@host:3306/database"));
    }
    let java = text.split_once(':').filter(|(api, _)| is_among("jdbc r2dbc", api));
    let text = java.map_or(text, |(_, rest)| rest);
    let (scheme, rest) = text.split_once(':').unwrap_or_default();
    let protocol = scheme.split('+').next().unwrap_or_default();
    if let Some((_, cause, fix)) = FOREIGN_SCHEMES.iter().find(|(names, ..)| is_among(names, protocol)) {
        return Err(Error::config(cause).with_fix(fix));
    }
    let hosts = rest.trim_start_matches('/').split(['/', '?']).next().unwrap_or_default().rsplit('@').next();
    let is_plain_host = rest.starts_with("//") && !hosts.unwrap_or_default().contains([',', '(']);
    if java.is_some() && is_among("mysql mariadb", protocol) && !is_plain_host {
        let cause = "a JDBC URL with several hosts, a failover mode or address=(...) is not supported";
        return Err(Error::config(cause).with_fix(ONE_SERVER));
    }
    Ok(text)
}

pub fn translate(url: &mut Url) -> Result<()> {
    let mut requirements = Requirements::new(url.scheme.split('+').any(|part| is_among(VERIFYING_CLIENTS, part)));
    url.scheme = own_scheme(&url.scheme);
    let table = match url.scheme.split('+').next() {
        Some("mysql") => MYSQL,
        Some("redis" | "rediss") => REDIS,
        Some("zk") => ZOOKEEPER,
        _ => return Ok(()),
    };
    let (mut needs_tls, mut names_user) = (None, false);
    for parameter in std::mem::take(&mut url.parameters) {
        let rule =
            EVERY_LOGIN.iter().chain(table).find_map(|(names, rule)| Some((find(names, &parameter.name)?, rule)));
        let Some((name, &rule)) = rule else {
            url.parameters.push(parameter);
            continue;
        };
        let value = parameter.value.as_str();
        let refusal =
            |reason: &str| Error::config(format_args!("the URL parameter {name} cannot be honoured: {reason}"));
        match rule {
            Ignore => {}
            Rename(own) => url.parameters.push(Parameter { name: own.to_owned(), ..parameter }),
            Only(values, _) if is_among(values, value) => {}
            Refuse(reason) | Only(_, reason) => return Err(refusal(reason)),
            User => {
                set_once(&mut url.user, "user", value)?;
                names_user = true;
            }
            Password => set_once(&mut url.password, "password", value)?,
            TlsVersions if value.split(',').any(|version| is_among("TLSv1.2", version)) => {}
            TlsVersions => return Err(refusal("TLS 1.2 and 1.3 are always both allowed")),
            Mode => requirements.add(name, Requirement::of_mode(value)?),
            Switch(on, off) => requirements.add(name, if boolean(name, value)? { on } else { off }),
            RedisDatabase if url.scheme == "redis+unix" => {
                url.parameters.push(Parameter { name: "db".to_owned(), ..parameter })
            }
            RedisDatabase => set_redis_database(url, value)?,
            RedisTls if boolean(name, value)? => {
                url.scheme = url.scheme.replace("rediss", "redis").replace("redis", "rediss");
            }
            RedisTls if url.scheme.starts_with("rediss") => return Err(refusal("the scheme asks for TLS")),
            RedisTls => {}
            RedisVerify(values) if is_among(values, value) => needs_tls = Some(name),
            RedisVerify(_) => {
                return Err(refusal("the server's certificate and host name are always checked")
                    .with_fix("leave it out, and give cacert= the PEM file of the server's CA"));
            }
        }
    }
    if let Some(name) = needs_tls.filter(|_| !url.scheme.starts_with("rediss")) {
        return Err(Error::config(format_args!("the URL parameter {name} needs TLS")).with_fix("use rediss://"));
    }
    // Redis's store would take a lone user for the password, as in `redis://secret@host`.
    let has_password = url.password.is_some() || url.parameters.iter().any(|other| other.name.starts_with("password"));
    if names_user && url.user.is_some() && url.scheme.starts_with("redis") && !has_password {
        return Err(Error::config("a Redis user needs a password"));
    }
    if let Some(mode) = requirements.ssl_mode(url.parameter("ssl-ca").is_some())? {
        url.parameters.push(Parameter::new("ssl-mode", mode));
    }
    Ok(())
}

fn own_scheme(scheme: &str) -> String {
    let (protocol, variant) = scheme.split_once('+').unwrap_or((scheme, ""));
    let protocol = PROTOCOLS.iter().find(|(names, _)| is_among(names, protocol)).map_or(protocol, |(_, own)| own);
    match (protocol, variant) {
        ("mysql", driver) if is_among(MYSQL_DRIVERS, driver) => protocol.to_owned(),
        ("redis", "ssl" | "tls") => "rediss".to_owned(),
        (_, "") => protocol.to_owned(),
        _ => format!("{protocol}+{variant}"),
    }
}

/// An empty value counts as not given, since JDBC URLs often end in `&password=`.
fn set_once(field: &mut Option<String>, what: &str, value: &str) -> Result<()> {
    if value.is_empty() {
        return Ok(());
    }
    match field.replace(value.to_owned()) {
        Some(earlier) if !earlier.is_empty() => {
            Err(Error::config(format_args!("the {what} is given twice")).with_fix("keep one"))
        }
        _ => Ok(()),
    }
}

/// The database is the last part of the path. For Sentinels it follows the primary's name.
fn set_redis_database(url: &mut Url, database: &str) -> Result<()> {
    if database.parse::<u32>().is_err() {
        return Err(Error::config("the URL parameter db must be a number"));
    }
    let mut parts: Vec<&str> = url.path.split('/').filter(|part| !part.is_empty()).collect();
    let place = usize::from(url.scheme.ends_with("+sentinel"));
    if parts.len() == place {
        parts.push(database);
    } else if parts.get(place).is_some_and(|&in_path| in_path != database) {
        return Err(Error::config("the path and the parameter db name different databases").with_fix("keep one"));
    }
    url.path = format!("/{}", parts.join("/"));
    Ok(())
}

fn boolean(name: &str, value: &str) -> Result<bool> {
    match (is_among(TRUE, value), is_among(FALSE, value)) {
        (false, false) => Err(Error::config(format_args!("the URL parameter {name} must be true or false"))),
        (is_true, _) => Ok(is_true),
    }
}

/// The one of the space-separated `names` that is `word`, apart from case, `_` and `-`.
fn find<'a>(names: &'a str, word: &str) -> Option<&'a str> {
    let letters = |text: &str| text.replace(['_', '-'], "").to_ascii_lowercase();
    let word = letters(word);
    names.split_whitespace().find(|name| letters(name) == word)
}

pub fn is_among(names: &str, word: &str) -> bool {
    find(names, word).is_some()
}
