//! The findings of `idgen check`, as it prints them.

use idgen::Error;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Warning,
    Danger,
}

impl Severity {
    pub fn danger_if(is_danger: bool) -> Self {
        if is_danger { Self::Danger } else { Self::Warning }
    }
}

#[derive(Default)]
pub struct Report {
    pub text: String,
    pub dangers: usize,
    pub warnings: usize,
}

impl Report {
    pub fn add(&mut self, severity: Severity, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        let (label, count) = match severity {
            Severity::Danger => ("DANGER ", &mut self.dangers),
            Severity::Warning => ("warning", &mut self.warnings),
        };
        *count += 1;
        self.text += &format!("{label}  {}\n         mend: {}\n", problem.as_ref(), fix.as_ref());
    }

    pub fn add_error(&mut self, severity: Severity, subject: &str, error: &Error, usual_fix: &str) {
        self.add(severity, format!("{subject}: {}", error.cause()), error.fix().unwrap_or(usual_fix));
    }
}
