//! Quantities and durations.

use proptest::prelude::*;
use resizelab_sim::{Bytes, Duration, Quantity, QuantityError};

#[test]
fn quantities_are_read_as_the_api_server_reads_them() {
    let recorded = include_str!("quantities.tsv").lines().filter(|line| !line.starts_with('#'));
    let recorded: Vec<_> = recorded.map(|line| line.split_once('\t').unwrap()).collect();
    assert_eq!(recorded.len(), 107);
    for (text, expected) in recorded {
        let outcome = match Quantity::stored_text(text)
            .map(|stored| (Quantity::parse(&stored).unwrap(), stored))
        {
            Err(QuantityError::Format) => "format".to_owned(),
            Err(QuantityError::Suffix) => "suffix".to_owned(),
            Ok((size, _)) if size.is_negative() => "negative".to_owned(),
            Ok((size, _)) if !size.is_positive() => "zero".to_owned(),
            Ok((size, stored)) if size.looks_fractional() => stored + "!",
            Ok((_, stored)) => stored,
        };
        assert_eq!(outcome, expected, "for {text:?}");
    }
}

#[test]
fn no_quantity_is_stored_in_a_form_that_cannot_be_read() {
    let long = (230..256).map(|digits| format!("-{}e5", "9".repeat(digits)));
    let texts = long.chain((0..5).map(|zeros| format!("1{}e2147483647", "0".repeat(zeros))));
    let stored: Vec<String> = texts.filter_map(|text| Quantity::stored_text(&text).ok()).collect();
    assert!(stored.len() > 10);
    stored.iter().for_each(|text| assert_eq!(Quantity::stored_text(text).as_ref(), Ok(text)));
}

#[test]
fn a_mistyped_size_gets_the_right_spelling() {
    for (typed, advice) in [
        ("10GB", "`10Gi` (powers of 1024) or `10G`"),
        ("10 GiB", "`10Gi`"),
        ("1K", "`1k`"),
        ("Gi", "such as 10Gi"),
        ("e-3", "such as 10Gi"),
    ] {
        let message = typed.parse::<Quantity>().unwrap_err();
        assert!(message.contains(advice), "{message}");
    }
    assert_eq!("1.5Gi".parse::<Bytes>(), Ok(Bytes::mebi(1536)));
    assert_eq!("1.1Gi".parse::<Bytes>(), Ok(Bytes(1_181_116_007)));
}

#[test]
fn durations_are_read_as_go_reads_them() {
    for (text, millis) in [
        ("0", 0),
        ("1m30s", 90_000),
        ("1.5h", 5_400_000),
        ("300ms", 300),
        (".5s", 500),
        ("2h45m", 9_900_000),
    ] {
        assert_eq!(text.parse(), Ok(Duration::from_millis(millis)), "for {text}");
    }
    for text in
        ["", "10", "1d", "-1s", "1 m", "1.2.3s", "s", "99999999999999999999999h", "87600h1ns"]
    {
        assert!(text.parse::<Duration>().is_err(), "for {text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_is_a_quantity_that_prints_as_itself_or_an_error(text in r"[+-]?[0-9]{0,24}\.?[0-9]{0,24}([KMGTPEe]i?|[numk]|[eE][+-]?[0-9]{1,11})?|\PC{0,8}") {
        prop_assert_eq!(Quantity::parse(&text).err(), Quantity::stored_text(&text).err());
        if let Ok(size) = text.parse::<Quantity>() {
            prop_assert_eq!(size.to_string().parse(), Ok(size));
        }
    }

    #[test]
    fn any_text_is_a_duration_that_prints_as_itself_or_an_error(text in r"([0-9]{0,22}\.?[0-9]{0,22}(ns|us|µs|ms|s|m|h|d)?){1,3}|\PC{0,8}") {
        if let Ok(duration) = text.parse::<Duration>() {
            prop_assert_eq!(duration.to_string().parse(), Ok(duration));
        }
    }
}
