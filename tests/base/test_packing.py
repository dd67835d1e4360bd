import catalogue
import srsly

from spacy_hucrf.base.packing import remember_packers


def test_packages_are_searched_once_and_a_new_encoder_still_counts(monkeypatch):
    remember_packers()
    monkeypatch.setattr(catalogue, "REGISTRY", dict(catalogue.REGISTRY))
    srsly.msgpack_dumps(1)
    with monkeypatch.context() as patch:
        patch.setattr(catalogue.Registry, "get_entry_points", None)
        assert srsly.msgpack_dumps(1) == b"\x01"
    srsly.msgpack.msgpack_encoders.register("sets", func=lambda x, chain=None: sorted(x))
    assert srsly.msgpack_loads(srsly.msgpack_dumps({2, 1})) == [1, 2]
    del catalogue.REGISTRY["srsly", "msgpack_encoders", "sets"]
    srsly.msgpack_dumps(1)
