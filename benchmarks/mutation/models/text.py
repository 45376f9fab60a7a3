"""Text: standardization, splitting, vocabularies and numbers in strings."""

from typing import Any

import tensorflow as tf

from .builder import Builder

WORDS = b"""the a of to and is it not good bad great poor film plot cast music slow fast long short love hate
best worst fun dull again never very quite story end dont cant new old""".split()


def review_text(b: Builder) -> dict[str, Any]:
    sentences = [*WORDS, *(b" ".join(b.rng.choice(WORDS, 4)) for _ in range(60))]
    signs = [b"good%c film%c" % (sign, sign) for sign in b"!?,.;:'\"#@"]
    lengths = [b" ".join(b.rng.choice(WORDS, n)) for n in (11, 12, 13, 14, 30, 300)]
    odd = [b"", b" ", b"GOOD Film", b"  bad\t", b"a<br />plot", b"unheard", b"top 10 of 2020", "ÉTÉ".encode()]
    text = b.input("text", tf.string, [None], sentences, [*signs, *lengths, *odd])
    text = tf.strings.regex_replace(tf.strings.lower(text), "<br />", " ")
    text = tf.strings.regex_replace(text, "[!?,.;:'\"#@]", "")
    text = tf.strings.regex_replace(text, "[0-9]+", "new")
    words = tf.sparse.to_dense(tf.compat.v1.string_split(text, " "), "")[:, :12]
    is_word = tf.cast(tf.not_equal(words, ""), tf.float32)[:, :, None]
    vectors = b.embed(b.look_up(words, WORDS, 1, 0), len(WORDS) + 1) * is_word
    return {"sentiment": b.dense(tf.reduce_sum(vectors, 1) / tf.maximum(tf.reduce_sum(is_word, 1), 1.0), 2)}


def request_fields(b: Builder) -> dict[str, Any]:
    hosts = [word + b".example" for word in WORDS]
    odd = [b"", b"www.fun.example", b" end.example ", b"OLD.example", b"fun.example:8080", b"a.example?q=1"]
    lengths = [b"x" * n for n in (15, 16, 17, 23, 24, 25, 40, 300)]
    host = b.input("host", tf.string, [None], hosts, [*odd, *lengths, "ÉÉÉ.example".encode() * 2])
    amounts = [b"", b"n/a", b"-5", b"1,200", b"0", b"4999", b"5000", b"5001", b"70000", b" 7", b"2.5"]
    amount = b.input("amount", tf.string, [None], [b"%d" % n for n in range(1, 90)], amounts)

    @tf.function(autograph=False)
    def clean(name: Any) -> Any:
        name = tf.strings.lower(tf.strings.strip(name), "utf-8")
        return tf.strings.regex_replace(tf.strings.regex_replace(name, r"^www\.", ""), "[:?].*", "")

    name = clean(host)
    known = b.look_up(name, hosts, 0, -1)
    spare = tf.strings.to_hash_bucket_fast(tf.strings.substr(name, 0, 16), 11) + len(hosts)
    digits = tf.strings.regex_replace(amount, ",", "")
    number = tf.strings.to_number(tf.where(tf.strings.regex_full_match(digits, "[0-9]+"), digits, "0"))
    numbers = [tf.math.log1p(tf.minimum(number, 5000.0)), tf.cast(tf.strings.length(name) > 24, tf.float32)]
    vector = b.embed(tf.where(known >= 0, known, spare), len(hosts) + 11)
    return {"risk": b.dense(tf.concat([vector, tf.stack(numbers, 1)], 1), 2), "name": name}


RECIPES = (review_text, request_fields)
