import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import accounts.money


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("images_per_day", models.PositiveIntegerField(blank=True, null=True)),
                ("micros_per_month", accounts.money.MicrosField(blank=True, null=True, verbose_name="USD per month")),
                ("requests_per_minute", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[("developer", "Developer"), ("manager", "Team manager"), ("admin", "Admin")],
                        default="developer",
                        max_length=10,
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="When off, sign-in and every token stop at once.", verbose_name="active"
                    ),
                ),
                (
                    "sees_content",
                    models.BooleanField(
                        default=False,
                        help_text="In the admin: a team manager their team's, an admin everyone's.",
                        verbose_name="may see other people's images and text",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "linked_by_manager",
                    models.BooleanField(
                        db_default=False, default=False, editable=False, verbose_name="used a manager's link"
                    ),
                ),
                (
                    "sso_subject",
                    models.CharField(
                        blank=True, editable=False, max_length=800, verbose_name="single sign-on identity"
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("images_per_day", models.PositiveIntegerField(blank=True, null=True)),
                ("micros_per_month", accounts.money.MicrosField(blank=True, null=True, verbose_name="USD per month")),
                ("requests_per_minute", models.PositiveIntegerField(blank=True, null=True)),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "member_images_per_day",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="images per day, each"),
                ),
                (
                    "member_micros_per_month",
                    accounts.money.MicrosField(blank=True, null=True, verbose_name="USD per month, each"),
                ),
                (
                    "member_requests_per_minute",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="requests per minute, each"),
                ),
                (
                    "ocr_at_limit",
                    models.BooleanField(
                        default=False,
                        help_text="Past an image or money limit, answer with free OCR text.",
                        verbose_name="use OCR at a limit",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        default=7,
                        help_text="Images and descriptions are deleted this long after their last use.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                    ),
                ),
                (
                    "keep_images",
                    models.BooleanField(
                        default=True,
                        help_text="Needed for follow-up questions. When off, an image is deleted once it is described.",
                    ),
                ),
                (
                    "all_providers",
                    models.BooleanField(
                        default=True,
                        help_text="When off, only the providers chosen for this team.",
                        verbose_name="may use every provider",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="DeviceRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("user_code", models.CharField(max_length=9, unique=True)),
                ("machine", models.CharField(max_length=100)),
                ("address", models.CharField(max_length=45)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("approved", "Approved"), ("denied", "Denied")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("polled_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PasswordLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "issued_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="password_links",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="user",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="members", to="accounts.team"
            ),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="Where it is used, such as a machine's name.", max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("relay_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("hint", models.CharField(editable=False, max_length=4, verbose_name="ends in")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("client_version", models.CharField(blank=True, editable=False, max_length=32)),
                (
                    "issued_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
    ]
