"""Django's own administration site over 200 users, as a WSGI application.

As a script it fills the database that SITE_DATABASE names, and prints a logged-in cookie."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.configure(
    SECRET_KEY="only for this benchmark", ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__,
    STATIC_URL="/static/", TIME_ZONE="UTC",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3",
                           "NAME": os.environ["SITE_DATABASE"]}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in
                    ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware",
                "django.middleware.csrf.CsrfViewMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware",
                "django.contrib.messages.middleware.MessageMiddleware"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                "OPTIONS": {"context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages"]}}])
application = get_wsgi_application()


def routes() -> list:
    from django.contrib import admin
    from django.urls import path
    return [path("", admin.site.urls)]


def fill() -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client
    call_command("migrate", verbosity=0)
    User.objects.bulk_create(User(username=f"user{i}") for i in range(199))
    client = Client()
    client.force_login(User.objects.create_superuser("admin"))
    print(f"sessionid={client.cookies['sessionid'].value}")


urlpatterns = routes()
if __name__ == "__main__":
    fill()
