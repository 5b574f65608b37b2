//! [`Config`]: parsed config text, whose combination of stores has been checked to be safe.

use std::str::FromStr;

use crate::config::{Plan, Purpose, Settings, Url, Variables};
use crate::error::{Error, Result};
use crate::os::Clock;
use crate::sequence::{Context, Decoded, Sequence};
use crate::store::{self, Agreement, Memory, Store};
use crate::{kind, name};

type AnyStore = Box<dyn Store>;

/// Config text that has been read and checked: `key=value` pairs, or a lone store URL.
///
/// ```
/// let config: idgen::Config = "file:./ids step=50 timeout=2s".parse()?;
/// assert_eq!(config.settings().step, 50);
/// # Ok::<(), idgen::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    /// By role: `store`, and then either `ledger` or `mirror1` and so on.
    urls: Vec<(String, Url)>,
    has_ledger: bool,
    /// The marks of `store=memory:`. Everything that is opened from this config shares them.
    memory: Option<Memory>,
    settings: Settings,
}

impl Config {
    /// Reads the config text in `$IDGEN_CONFIG`.
    pub fn from_env() -> Result<Self> {
        Self::read(None, Variables::Environment, Purpose::Service)
    }

    /// Reads config text whose `${name}` and `password_env=name` are looked up by `variable`, and not
    /// in the environment. A name may then have dots and dashes, `${name:default}` has a default, and
    /// a value may refer to other variables.
    ///
    /// ```
    /// let variable = |name: &str| (name == "ids.step").then(|| "50".to_owned());
    /// let config = idgen::Config::parse_with("file:${ids.folder:./ids} step=${ids.step}", variable)?;
    /// assert_eq!(config.settings().step, 50);
    /// # Ok::<(), idgen::Error>(())
    /// ```
    pub fn parse_with(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        Self::read(Some(text), Variables::Host(&|name| variable(name).map(String::into_bytes)), Purpose::Service)
    }

    /// Reads a service's config for a test: its sections on `store=memory:`, so that every run gives
    /// the same IDs. Its stores, their passwords and `create=false` are ignored, and a scrambled
    /// sequence whose key is not set gets a fixed one. `now` is a date or time at which the clock stands still.
    ///
    /// ```
    /// let text = "mysql://app:${DB_PASSWORD}@db/ids [invoices] format=INV-{date:%Y%m%d}-{n:4}";
    /// let ids = idgen::Generator::from_config(&idgen::Config::for_test(text, Some("2026-12-25"))?)?;
    /// assert_eq!(ids.next_text("invoices")?, "INV-20261225-0001");
    /// # Ok::<(), idgen::Error>(())
    /// ```
    pub fn for_test(text: &str, now: Option<&str>) -> Result<Self> {
        Self::read(Some(text), Variables::Environment, Purpose::Test { now })
    }

    /// [`Config::for_test`], with the variables of [`Config::parse_with`].
    pub fn for_test_with(text: &str, now: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        Self::read(Some(text), Variables::Host(&|name| variable(name).map(String::into_bytes)), Purpose::Test { now })
    }

    /// Without `text`, the variable `IDGEN_CONFIG` holds it.
    pub(crate) fn read(text: Option<&str>, variables: Variables<'_>, purpose: Purpose<'_>) -> Result<Self> {
        let Some(text) = text else {
            let text = variables.require("IDGEN_CONFIG").map_err(|error| error.at("no config was given"))?;
            return Self::read(Some(&text), variables, purpose).map_err(|error| error.at("$IDGEN_CONFIG"));
        };
        let Plan { store, ledger, mirrors, accepts_lost_marks, generator, sections, fixed_time } =
            Plan::read(text, variables, purpose)?;
        let store =
            store.ok_or_else(|| Error::config("the config names no store: add one, such as store=file:./ids"))?;
        let has_ledger = ledger.is_some();
        let mut urls: Vec<(String, Url)> = match ledger {
            Some(_) if !mirrors.is_empty() => {
                let error = Error::config("a config has a ledger or mirrors, not both");
                return Err(error.with_fix("write mirror= in place of ledger="));
            }
            Some(ledger) => vec![("store".to_owned(), store), ("ledger".to_owned(), ledger)],
            None => store::mirror_roles(1 + mirrors.len()).zip([store].into_iter().chain(mirrors)).collect(),
        };
        let memory = urls.iter().any(|(_, url)| url.is_memory()).then(|| Memory::new(fixed_time));
        if memory.is_some() && urls.len() > 1 {
            return Err(Error::config("memory: keeps nothing, so it can neither be nor have a ledger or a mirror")
                .with_fix("in a test, write store=memory: alone"));
        }
        for (role, url) in &mut urls {
            *url = url.read_password_variables(variables).map_err(|error| error.at(role))?;
        }
        let accepts_lost_marks = accepts_lost_marks || memory.is_some();
        let config = Self { urls, has_ledger, memory, settings: Settings::join(generator, sections) };
        config.check_stores(accepts_lost_marks)?;
        Ok(config)
    }

    /// The tuning keys.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// [`Sequence::decode`], with no need for a store that answers.
    pub fn decode(&self, name: &str, id: i64) -> Result<Decoded> {
        self.unconnected(name)?.decode(id)
    }

    /// [`Sequence::decode_text`], with no need for a store that answers.
    pub fn decode_text(&self, name: &str, text: &str) -> Result<Decoded> {
        self.unconnected(name)?.decode_text(text)
    }

    /// A sequence for calls that only compute.
    #[doc(hidden)]
    pub fn unconnected(&self, name: &str) -> Result<Sequence> {
        let (generator, sections) = self.settings.clone().split()?;
        let store = self.open_store()?;
        let context = Context::new(generator, sections, clock_for(&*store), store);
        kind::open(&context, name::validate(name.as_bytes())?)
    }

    /// Whether a ledger stands behind the store.
    pub fn has_ledger(&self) -> bool {
        self.has_ledger
    }

    /// The store that a generator would lease from, ledger or mirrors included. It connects on first use.
    pub fn open_store(&self) -> Result<Box<dyn Store>> {
        let (store, mut others) = self.open_first_and_others()?;
        Ok(match others.pop_if(|_| self.has_ledger) {
            Some(ledger) => Box::new(Agreement::new(store, ledger)),
            None if others.is_empty() => store,
            None => Box::new(Agreement::mirrored(store, others)),
        })
    }

    /// Every store by itself, with its role: `store`, and then `ledger` or `mirror1` and so on. They
    /// are for looking at marks and raising them, never for leasing.
    pub fn open_each(&self) -> Result<Vec<(String, AnyStore)>> {
        let open = |(role, url): &(String, Url)| {
            let store = url.read_password_files().and_then(|url| store::open(&url)).map_err(|error| error.at(role))?;
            Ok((role.clone(), self.memory.clone().map_or(store, |shared| Box::new(shared))))
        };
        self.urls.iter().map(open).collect()
    }

    /// The store and the ledger of [`Config::open_each`], without any mirrors.
    pub fn open_parts(&self) -> Result<(AnyStore, Option<AnyStore>)> {
        let (store, mut others) = self.open_first_and_others()?;
        Ok((store, others.pop_if(|_| self.has_ledger)))
    }

    fn open_first_and_others(&self) -> Result<(AnyStore, Vec<AnyStore>)> {
        let mut stores: Vec<AnyStore> = self.open_each()?.into_iter().map(|(_, store)| store).collect();
        Ok((stores.remove(0), stores))
    }

    fn check_stores(&self, accepts_lost_marks: bool) -> Result<()> {
        let durable: Vec<bool> = self.open_each()?.iter().map(|(_, store)| store.is_durable()).collect();
        if self.has_ledger && !durable[1] {
            return Err(Error::config("the ledger must be durable, which Redis is not: use mysql://, zk:// or file:"));
        }
        if !durable.contains(&true) && !accepts_lost_marks {
            let key = if durable.len() == 1 { "ledger" } else { "mirror" };
            return Err(Error::config(format_args!(
                "a Redis store can lose its marks and repeat IDs: add {key}=mysql://..., or ledger=none to accept that"
            )));
        }
        for (index, (role, url)) in self.urls.iter().enumerate() {
            if let Some((earlier, _)) = self.urls[..index].iter().find(|(_, earlier)| earlier == url) {
                return Err(Error::config(match self.has_ledger {
                    true => "the ledger is the store itself: leave it out, or name a second place".to_owned(),
                    false => format!("{earlier} and {role} are the same store: list each store once"),
                }));
            }
        }
        Ok(())
    }
}

/// The host's clock, unless the store fixes the time.
pub(super) fn clock_for(store: &dyn Store) -> Clock {
    store.fixed_time().map_or_else(Clock::default, |time| Clock::injected(move || time))
}

impl FromStr for Config {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(Some(text), Variables::Environment, Purpose::Service)
    }
}
