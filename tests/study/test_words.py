from study.words import Words


def test_a_participant_reads_100_percent_only_for_all():
    shown = map(Words({}).percent, [0, 0.004, 0.5, 0.996, 1 - 1e-12])
    assert list(shown) == ["0%", "1%", "50%", "99%", "100%"]
