//! The findings of `idgen check`, as it prints them.

use idgen::Error;
use idgen::internals::Finding;

#[derive(Default)]
pub struct Report {
    pub text: String,
    pub dangers: usize,
    pub warnings: usize,
}

impl Report {
    pub fn add(&mut self, Finding { is_danger, problem, fix }: Finding) {
        let (label, count) = if is_danger { ("DANGER ", &mut self.dangers) } else { ("warning", &mut self.warnings) };
        *count += 1;
        self.text += &format!("{label}  {problem}\n         mend: {fix}\n");
    }

    pub fn add_error(&mut self, is_danger: bool, subject: &str, error: &Error, usual_fix: &str) {
        self.add(Finding::new(is_danger, format!("{subject}: {}", error.cause()), error.fix().unwrap_or(usual_fix)));
    }
}
