import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web import urls
from webcrawler.web.document import Document, link_labels
from webcrawler.web.hazards import Hazard, link_hazard, url_hazard

SIGNING_OUT = """/Account/LogOff /users/sign_out /wp-login.php?action=logout&n=1 /doLogout.do /log%2Dout
    /?do=log+off /userLog_Out /connect/endsession /session/destroy /sign-me-out /#/signout /d%C3%A9connexion
    /abmelden /j_spring_security_logout /LogoutServlet /blog/logout /wiki/Special:UserLogout /?logout
    /index.php?route=account/logout /my-account/customer-logout/ /acme-logout /signoff /auth/disconnect
    /logout;jsessionid=1 /logout/all /log/out /?task=user.logout"""
CHANGING = """/posts/7/delete /list?action=unsubscribe /post.php?id=7&do=trash /x?_wpnonce=9f8e7d6c5b
    /delete/7 /deleteUser.php?u=ann /deleteuser.php /user_delete.php /account/delete-account /blog/7/delete
    /blog/delete.php?id=7 /cart?remove_item=ab12 /?add-to-cart=5 /orders/12/cancel /cancel-subscription
    /posts/7/archive /inbox/mark-all-read /x?_method=DELETE /x?sesskey=Ab3 /x?token=9f8e7d6c5b4a /cart/clear
    /unsubscribe /vote?id=3 /users/ann/unfollow /#/posts/7/delete /?delete=7 /admin?op=purge_cache
    /index.php?r=post/delete&id=1 /beitrag/7/l%C3%B6schen /plugins?action=deactivate /c/5/approve
    /unsub?u=3 /newsletter/opt-out /tasks/7/complete /keys/3/regenerate /jobs/3/stop /cart/add/7 /t?unwatch=3
    /tbl.php?action=truncate /confirm/9f8e7d6c5b4a39281706 /notifications/read_all /posts/7/move_up"""
PAGES = """/login /blog-outline /catalog/offers /design-office /AnalogOutput /weekend-sessions
    /blog/how-we-built-logout /process/design-signoff /help/disconnect-a-printer /news/blogout-2020
    /blog/rethinking-logout /features/logout-button /search?q=logout /login?next=/logout /js/logout.js
    /help/how-to-delete-a-post /help/delete-account /docs/api/delete /wiki/Delete /how-to-remove-stains
    /remove-red-wine /products/trash-can /topics/cancel-culture /mail/trash /archive/7 /blog/2020/archive
    /subscribe /password/reset /search?q=delete /posts?status=trash /w?action=edit /w?action=history
    /list?include_deleted=1 /list?pageToken=9f8e7d6c5b4a /img/delete.png /a.pdf?token=9f8e7d6c5b4a
    /costa-del-sol /deleted-scenes /help/articles/123/delete-account /list?mode=archive /watch?id=7
    /posts/7/edit /list?hide=1 /cancellation-policy /std/fs/remove_dir.html /sql-delete.html
    /bus/stop/7 /join /books/7/complete-works /help/opt-out /verify/getting-started-in-2020 /posts/add"""


@pytest.mark.parametrize(
    ("targets", "hazard"),
    [(SIGNING_OUT, Hazard.SIGNOUT), (CHANGING, Hazard.UNSAFE), (PAGES, None)],
    ids=["signout", "unsafe", "pages"],
)
def test_a_url_counts_where_it_reads_as_a_command(targets, hazard):
    judged = {target: url_hazard(f"http://logout.test{target}") for target in targets.split()}
    assert {target: got for target, got in judged.items() if got is not hazard} == {}


def judged(markup):
    [(link, _)] = Document("http://a.test/", markup.encode(), "text/html; charset=utf-8").links()
    return link_hazard(link, link_labels(link))


@pytest.mark.parametrize(
    ("labels", "hazard"),
    [
        (
            "Log\xa0out|SIGN\n OFF|Sign out (ann)|Выйти|ログアウト|Not Ann? Log out|Click here to log out"
            "|Log out of all devices|Log out Ann Lee|Logout ann@a.test|<i>exit_to_app</i> Sign out"
            "|Se déconnecter|<img alt='Log out'>",
            Hazard.SIGNOUT,
        ),
        (
            "Delete|Delete my account|Remove from cart|Unsubscribe|Cancel order|Mark all as read|Löschen"
            "|Move to Trash|Approve|<img alt=Delete>|🗑 Delete this post|Opt out|Leave group",
            Hazard.UNSAFE,
        ),
        (
            "Sign in|Blog outage|Salir de viaje|How we built logout|How to log out|Design sign-off"
            "|Disconnect a printer|Logout best practices|Why you should always log out|Cancel|Clear all"
            "|Remove filter|How to delete a post|Delete a post|Archive|Trash (3)|Subscribe|Deleted scenes",
            None,
        ),
    ],
    ids=["signout", "unsafe", "pages"],
)
def test_a_label_counts_where_it_reads_as_a_command(labels, hazard):
    assert [label for label in labels.split("|") if judged(f"<a href=/x>{label}</a>") is not hazard] == []


@pytest.mark.parametrize(
    ("markup", "hazard"),
    [
        ("<a href=/posts/8 data-method=delete>Delete</a>", Hazard.UNSAFE_METHOD),
        ("<a href=/x data-turbo-method=POST>x</a>", Hazard.UNSAFE_METHOD),
        ("<a href=/x hx-delete=/x>x</a>", Hazard.UNSAFE_METHOD),
        ("<a href=/x data-method=get>x</a>", None),
        ("<a href=/session data-method=delete>Log out</a>", Hazard.SIGNOUT),
        ("<a href=/x onclick='return confirm(1)'>x</a>", Hazard.UNSAFE),
        ("<a href=/x title=Delete><i></i></a>", Hazard.UNSAFE),
        ("<a href=#>Delete</a>", None),
        ("<a href=imap.html#IMAP4.logout>logout()</a>", None),
        ("<a href=bye.html#top>Log out</a>", Hazard.SIGNOUT),
        ("<a href=List.html>remove</a>", None),
        ("<a href=/api/list#remove>remove</a>", None),
        ("<a href=/help/17>Delete your account</a>", None),
        ("<a href=/docs/sql/delete.html>DELETE</a>", None),
        ("<a href=/remove-red-wine>Remove red wine</a>", None),
    ],
)
def test_a_link_is_judged_by_its_attributes_and_not_by_its_page_s_heading(markup, hazard):
    assert judged(markup) is hazard


@given(st.lists(st.sampled_from([*"/?&=;#-_7%é", "%ff", "tea", "Id", ".php"])))
def test_a_url_without_a_verb_is_a_page(pieces):
    assert url_hazard(urls.parse_typed("a.test/" + "".join(pieces))) is None
