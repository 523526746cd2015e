//! Masks what is likely a secret. It goes by shape and by the name in front, so it can miss one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "••••";
const NAME: &str = "secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|access[_-]?key|\
                    private[_-]?key|credential|authorization|cookie|[_-](?:key|pass|auth)\\b";
const VALUE: &str = r#"(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"'&]+)"#;

/// The patterns of likely secrets. The first group of a match is kept, and the rest is masked.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)".to_owned(),
        r"(?i)(\b(?:bearer|authorization:\s*(?:basic|token))\s+)[\w.~+/=-]{8,}".to_owned(),
        format!(r#"(?i)((?:{NAME})[\w-]*\\?["']?[ \t]*[:=]+[ \t]*)\\?{VALUE}"#),
        format!(r"(?i)(\s--?[\w-]*(?:{NAME})[ \t]+){VALUE}"),
        format!(r"(?i)(\b(?:password|passphrase|api key|token|secret) is[ \t]+){VALUE}"),
        r"(\s(?:-u|--user)[ =][^\s:]+:)\S+".to_owned(),
        r"()\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-)[\w-]{16,}"
            .to_owned(),
        r"()\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)".to_owned(),
    ];
    patterns.iter().map(|pattern| compiled(pattern)).collect()
});
static IN_URL: LazyLock<Regex> = LazyLock::new(|| compiled(r"(://[^\s/:@]*:)[^\s/]+@"));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| compiled(r"[A-Za-z0-9+]{32,}=*"));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and tested")
}

pub(super) fn masked(text: &str) -> String {
    let mut text = IN_URL.replace_all(text, format!("${{1}}{MASK}@")).into_owned();
    for pattern in PATTERNS.iter() {
        text = pattern.replace_all(&text, format!("${{1}}{MASK}")).into_owned();
    }
    // A long name in code has no digit, and a long number no letter.
    let mask_if_random = |found: &Captures| {
        let has = |is_kind: fn(&u8) -> bool| found[0].as_bytes().iter().any(is_kind);
        let is_random = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
        if is_random { MASK.to_owned() } else { found[0].to_owned() }
    };
    LONG_WORD.replace_all(&text, mask_if_random).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_and_what_surrounds_it_stays() {
        let random = "a1B2".repeat(9);
        let cases = [
            ("export DB_PASSWORD=hunter2 && run", "export DB_PASSWORD=•••• && run"),
            (r#"{"apiKey": "two words", "n": 1}"#, r#"{"apiKey": ••••, "n": 1}"#),
            ("STRIPE_KEY='abc' make", "STRIPE_KEY=•••• make"),
            ("login --token abc --quiet", "login --token •••• --quiet"),
            ("curl -u ann:hunter2 host", "curl -u ann:•••• host"),
            ("my password is hunter2 ok", "my password is •••• ok"),
            ("-H 'X: Bearer abc.def-123' url", "-H 'X: Bearer ••••' url"),
            ("postgres://ann:p@ss@db/shop", "postgres://ann:••••@db/shop"),
            ("use sk-demo-0123456789abcdef.", "use ••••."),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMII\nabc", "a ••••"),
            (&format!("try {random}== now"), "try •••• now"),
        ];
        for (text, right) in cases {
            assert_eq!(masked(text), right);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "Count the tokens in src/auth/password_reset.rs, then run cargo test --workspace",
            "See https://example.invalid:8080/a/b and AbstractSingletonProxyFactoryBeanBuilder",
            "Rework the task-list-of-the-checkout-page at 1a2b3c4",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
