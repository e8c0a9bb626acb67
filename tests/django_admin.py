"""Django's admin on loopback: `python django_admin.py DATABASE PASSWORD`. It prints its port.

Every session ends once, at the 25th request, as when a server's sessions are cleared.
"""

import sys
from itertools import count
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings

APPS = ["admin", "auth", "contenttypes", "sessions", "messages"]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
settings.configure(
    SECRET_KEY="only for this test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in APPS],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
)
django.setup()
urlpatterns = []


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


def main():
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.contrib.sessions.models import Session
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("ann", password=sys.argv[2])
    Group.objects.bulk_create(Group(name=f"Team {number}") for number in range(12))
    site, requests = get_wsgi_application(), count(1)

    def application(environ, start_response):
        if next(requests) == 25:
            Session.objects.all().delete()
        return site(environ, start_response)

    server = make_server("127.0.0.1", 0, application, handler_class=QuietHandler)
    server.socket.listen(64)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
