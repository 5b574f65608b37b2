"""Settings for a site on $DATABASE_URL, or on SQLite. The config is in $IDGEN_CONFIG, if there is one."""

import os
from pathlib import Path
from urllib.parse import urlsplit

BASE_DIR = Path(__file__).resolve().parent
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
if (url := urlsplit(os.environ.get("DATABASE_URL", ""))).scheme:
    import pymysql

    pymysql.install_as_MySQLdb()
    login = {"USER": url.username, "PASSWORD": url.password, "HOST": url.hostname, "PORT": url.port}
    DATABASES["default"] = {"ENGINE": "django.db.backends.mysql", "NAME": url.path[1:], **login}

SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, USE_TZ = "for tests", ["*"], "urls", True
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [
    "shop",
    *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "messages", "sessions")),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS},
    }
]
