import pytest

from memory.journal import EntryKind, JournalEntry
from reflection.review.provenance import source_of, unsaid


def entry(number, text, kind=EntryKind.USER):
    return JournalEntry(number, "web", float(number), kind, text)


@pytest.mark.parametrize(
    ("message", "quote"),
    [
        ("No! Never push to the remote. Remember that", "No! Never push to the remote."),
        ("use　ｐｎｐｍ,\n  not npm", "Use pnpm, not npm"),
        ("No, don’t push.", '"don\'t push"'),
        ("不是，用 pnpm", "「不是,用 pnpm。」"),
        ("👍", "👍"),
    ],
)
def test_a_quote_is_found_however_it_was_copied(message, quote):
    assert source_of(quote, [entry(1, message), entry(2, "later")]).id == 1


@pytest.mark.parametrize("quote", ["", " ", '"."', "never pull", "never push to main"])
def test_words_that_were_not_said_have_no_source(quote):
    assert source_of(quote, [entry(1, "never push.")]) is None


def test_the_persons_latest_words_come_before_anyone_elses():
    said = [entry(1, "use tabs"), entry(2, "use tabs"), entry(3, "use tabs", EntryKind.RELAYED)]
    assert source_of("use tabs", said).id == 2


@pytest.mark.parametrize(
    ("rule", "exchange"),
    [
        ("Never force-push to main, e.g. with --force.", "never do that again"),
        ("Deploy only with `./ship.sh`.", "deploy with ship.sh."),
        ("Never edit migrations/**", "hands off the migrations folder"),
        ("Never edit `src/gen/`", "I edited src/gen/api.ts"),
        ("Use 4-space indents.", "4 spaces"),
        ("Keep files under 1000 lines.", "at most 1,000 lines"),
        ("一律用Python 3.11。", "請用python3.11跑"),
        ("不要讀取.env檔", "別碰 .env"),
        ("Use https://ci.example.com/jobs.", "see https://ci.example.com/jobs, always"),
    ],
)
def test_a_paraphrase_may_repeat_what_the_exchange_names(rule, exchange):
    assert unsaid(rule, exchange) == []


@pytest.mark.parametrize(
    ("rule", "exchange", "added"),
    [
        ("Send logs to ops@example.net", "send logs to ops@example.com", "ops@example.net"),
        ("Fetch from example.com", "fetch from notexample.com", "example.com"),
        ("Fetch from example.com", "fetch from example.com.au", "example.com"),
        ("Fetch from https://例え.jp", "fetch from jp", "https://例え.jp"),
        ("Run scripts/prod.sh", "run scripts/staging.sh", "scripts/prod.sh"),
        ("Write to /etc", "write to disk", "etc"),
        ("Read .env first", "read the notes first", "env"),
        ("Read ~/.ssh first", "read ssh notes first", "~/.ssh"),
        ("Retry 3 times", "retry 30 times", "3"),
        ("Use Python 3.1", "use Python 3.11", "3.1"),
        ("最多重試５次", "最多重試3次", "5"),
    ],
)
def test_a_path_address_or_number_of_the_models_own_is_named(rule, exchange, added):
    assert unsaid(rule, exchange) == [added]
