import pytest

from webcrawler.web.signout import is_signout_label, is_signout_url


@pytest.mark.parametrize(
    "target",
    [
        *("/Account/LogOff", "/users/sign_out", "/wp-login.php?action=logout&n=1", "/doLogout.do"),
        *("/log%2Dout", "/?do=log+off", "/userLog_Out", "/connect/endsession", "/session/destroy"),
        *("/sign-me-out", "/#/signout", "/d%C3%A9connexion", "/abmelden"),
    ],
)
def test_a_url_that_signs_out_is_known(target):
    assert is_signout_url(f"http://a.test{target}")


@pytest.mark.parametrize(
    "target",
    ["/login", "/blog-outline", "/catalog/offers", "/design-office", "/AnalogOutput", "/weekend-sessions"],
)
def test_a_url_that_only_looks_so_is_a_page(target):
    assert not is_signout_url(f"http://logout.test{target}")


@pytest.mark.parametrize("label", ["Log\xa0out", "SIGN\n OFF", "Sign out (ann)", "Выйти", "ログアウト"])
def test_a_label_that_signs_out_is_known(label):
    assert is_signout_label(label)


@pytest.mark.parametrize(
    "label", ["Sign in", "Blog outage", "Salir de viaje", "Why you should always log out " + "of things " * 4]
)
def test_other_labels_are_not(label):
    assert not is_signout_label(label)
