"""Ranking and retrieval: id guards, hashing, buckets, tables, tf.Example and top-k."""

from typing import Any

import tensorflow as tf

from .builder import LARGE_IDS, NAN, Builder, bucketize, edges

COUNTRIES = [code.encode() for code in "us de fr jp br in gb ca mx kr it es nl se pl tr id ng au ar".split()]


def guarded_ids(b: Builder) -> dict[str, Any]:
    user = b.input("user", tf.int64, [None], range(600), [-1, -2, 0, 599, 600, 601, 1199, *LARGE_IDS])
    item = b.input("item", tf.int64, [None], range(1000), [-1, -5, 0, 998, 999, 1000, 1001, *LARGE_IDS])
    shop = b.input("shop", tf.int64, [None], range(97), [-1, -98, 97, 194, *LARGE_IDS])
    is_known = tf.logical_and(user >= 0, user < 600)
    user_vector = b.embed(tf.where(is_known, user, tf.constant(600, tf.int64)), 601)
    item_vector = b.embed(tf.clip_by_value(item, 0, 999), 1000)
    shop_vector = b.embed(shop % 97, 97) * tf.cast(tf.not_equal(shop, -1), tf.float32)[:, None]
    hidden = tf.nn.relu(b.dense(tf.concat([user_vector, item_vector, shop_vector], 1), 8))
    logit = b.dense(hidden, 1)[:, 0] + tf.reduce_sum(user_vector * item_vector, 1)
    return {"logit": logit, "click": tf.sigmoid(logit)}


def hashed_features(b: Builder) -> dict[str, Any]:
    ages, prices = [13.0, 18.0, 25.0, 35.0, 50.0, 65.0], [0.99, 4.99, 19.99, 100.0, 2500.0]
    campaigns = [int(n) for n in b.rng.choice(10**6, 60, replace=False)]
    country = b.input("country", tf.string, [None], COUNTRIES, [b"", b"US", b"zz", b" de"])
    query = b.input("query", tf.string, [None], [b"q%d" % n for n in range(400)], [b"", b"Q1", b"a b"])
    campaign = b.input("campaign", tf.int64, [None], campaigns, [0, -1, *LARGE_IDS])
    age = b.input("age", tf.float32, [None], range(10, 80), [*edges(*ages), -1, NAN])
    price = b.input("price", tf.float32, [None], b.rng.lognormal(2, 1, 200), [*edges(*prices), 0, -3, 1e6])
    hashed = tf.strings.to_hash_bucket_fast(query, 63) + 1
    parts = [
        b.embed(b.look_up(tf.strings.lower(country), COUNTRIES, 1, 0), len(COUNTRIES) + 1),
        b.embed(tf.where(tf.equal(query, ""), tf.zeros_like(hashed), hashed), 64),
        b.embed(b.look_up(campaign, campaigns, 0, 60), 61),
        b.embed(bucketize(age, ages), 7),
        tf.one_hot(bucketize(price, prices), 6),
        tf.math.log1p(tf.maximum(price, 0.0))[:, None],
    ]
    return {"score": b.dense(tf.tanh(b.dense(tf.concat(parts, 1), 6)), 2)}


def example(**features: Any) -> bytes:
    message = tf.train.Example()
    for name, values in features.items():
        if values is not None:
            kind = {"hours": "float_list", "country": "bytes_list"}.get(name, "int64_list")
            getattr(message.features.feature[name], kind).value.extend(values)
    return bytes(message.SerializeToString(deterministic=True))


def parsed_examples(b: Builder) -> dict[str, Any]:
    def record(n: int, **changed: Any) -> bytes:
        usual = {
            "hours": [n % 23 + 0.5],
            "visits": [n % 9],
            "country": [COUNTRIES[n % 20]],
            "tags": [n % 50, 7],
        }
        return example(**(usual | changed))

    unusual: dict[str, list[Any]] = {
        "hours": [None, *([value] for value in (*edges(0, 48), -1.0, 1e5))],
        "visits": [None, *([value] for value in (-2, -1, 0, 99, 100, 101, 500, *LARGE_IDS))],
        "country": [None, [b""], [b"zz"]],
        "tags": [None, [-1], [50], [2**32 + 5], list(range(40))],
    }
    special = [b"", *(record(3, **{name: value}) for name, values in unusual.items() for value in values)]
    serialized = b.input("examples", tf.string, [None], map(record, range(200)), special)
    features = {
        "hours": tf.io.FixedLenFeature([1], tf.float32, [12.0]),
        "visits": tf.io.FixedLenFeature([1], tf.int64, [-1]),
        "country": tf.io.FixedLenFeature([], tf.string, "us"),
        "tags": tf.io.VarLenFeature(tf.int64),
    }
    parsed = tf.io.parse_example(serialized, features)
    tags = tf.sparse.to_dense(parsed["tags"], -1)
    is_tag = tf.cast(tags >= 0, tf.float32)[:, :, None]
    visits = tf.cast(tf.minimum(parsed["visits"], 100), tf.float32)
    parts = [
        tf.clip_by_value(parsed["hours"], 0.0, 48.0) / 24,
        tf.where(visits < 0, 2.5, tf.sqrt(tf.abs(visits))),
        b.embed(b.look_up(parsed["country"], COUNTRIES, 1, 0), len(COUNTRIES) + 1),
        tf.math.divide_no_nan(tf.reduce_sum(b.embed(tags % 50, 50) * is_tag, 1), tf.reduce_sum(is_tag, 1)),
    ]
    return {"score": b.dense(tf.concat(parts, 1), 2)}


def top_items(b: Builder) -> dict[str, Any]:
    query = b.floats("query", [None, 6], [0, 1e-7, 30, -30])
    seen = b.input("seen", tf.int32, [None, None], range(80), [-1, 0, 79, 80])
    count = b.input("count", tf.int32, [], range(2, 9), [-1, 0, 1, 19, 20, 21, 79, 80, 81, 300])
    b.domain.sizes = (0, 1, 70, 400)
    scores = tf.matmul(tf.math.l2_normalize(query, 1), b.weights(80, 6), transpose_b=True)
    was_seen = tf.reduce_any(tf.equal(seen[:, :, None], tf.range(80)), 1)
    best, items = tf.math.top_k(tf.where(was_seen, -1e9, scores), tf.clip_by_value(count, 1, 20))
    return {"scores": tf.maximum(best, -1.0), "items": tf.where(best > 0.25, items, -1)}


RECIPES = (guarded_ids, hashed_features, parsed_examples, top_items)
