from devtools.generate_supported import PAGE, page


def test_the_list_of_supported_air_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m devtools.generate_supported"
