//! The kinds of sequence. Each is a layer over the same refills, claims, executor and fork handling.
//!
//! A plain counter is a buffer and nothing more. Every other kind is a [`Source`]. Most draw from
//! inner sequences, whose [`Supply`] decides which mark their claims go to.

pub mod audit;
mod counter;
mod fingerprint;
mod marks;
mod ownership;
mod permutation;
mod reset;
mod scrambled;
mod seal;
mod time;

use std::sync::Arc;

pub use fingerprint::of_profile as fingerprint_of;
pub use marks::{claim_on, label, read_of};

use crate::config::{Kind, Profile, SequenceSettings};
use crate::error::Result;
use crate::sequence::{Context, Origin, Sequence, Source, Supply};

/// Makes the sequence that the config describes for `name`. It does not visit the store.
pub fn open(context: &Arc<Context>, name: &str) -> Result<Sequence> {
    let profile = &context.sections.checked_profile_of(name)?;
    let reset = profile.text.as_ref().and_then(|text| Some((text, text.reset?)));
    let source: Option<Box<dyn Source>> = match (&profile.kind, reset) {
        (Kind::Time(layout), _) => Some(Box::new(time::Time::new(context, name, profile, layout))),
        (Kind::Scrambled(key), _) => Some(Box::new(scrambled::Scrambled::new(context, name, profile, key))),
        (Kind::Counter, Some((text, reset))) => {
            Some(Box::new(reset::Resetting::new(context, name, profile, text, reset)))
        }
        (Kind::Counter, None) if profile.share.increment == 1 => None,
        (Kind::Counter, None) => Some(Box::new(counter::Counter::new(context, name, profile, counter::PlainMark))),
    };
    let origin = source.map_or_else(|| Origin::Buffer(Box::new(counter::PlainMark)), Origin::Source);
    Ok(Sequence::new(context.clone(), name, profile.clone(), origin))
}

/// A sequence that only its kind draws from. It bears the user's name, for events and errors.
fn inner(context: &Arc<Context>, name: &str, leasing: SequenceSettings, supply: impl Supply + 'static) -> Sequence {
    let profile = Arc::new(Profile { leasing, ..Profile::default() });
    Sequence::new(context.clone(), name, profile, Origin::Buffer(Box::new(supply)))
}
