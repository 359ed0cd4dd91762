import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import accounts.money
import describer.models.configuration
import describer.models.content


def store_images_as_they_are(_apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    """They are compressed already, and PostgreSQL's attempt to do it again is the slowest step of an upload."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE describer_imagedata ALTER data SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("day", models.DateField()),
                ("team_id", models.BigIntegerField()),
                ("team_name", models.CharField(max_length=100, verbose_name="team")),
                ("user_id", models.BigIntegerField()),
                ("user_name", models.CharField(max_length=150, verbose_name="user")),
                ("provider_name", models.CharField(blank=True, max_length=200, verbose_name="provider")),
                ("description_id", models.CharField(blank=True, max_length=28)),
                ("model", models.CharField(max_length=200)),
                ("input_price", models.PositiveBigIntegerField()),
                ("cached_input_price", models.PositiveBigIntegerField()),
                ("output_price", models.PositiveBigIntegerField()),
                ("claim", models.CharField(max_length=32)),
                ("deadline", models.DateTimeField()),
                ("input_ceiling", models.PositiveBigIntegerField()),
                ("held_micros", models.PositiveBigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("media_type", models.CharField(max_length=40)),
                ("kind", models.CharField(max_length=20)),
                ("size_bytes", models.PositiveBigIntegerField()),
                ("last_used_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeyCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("encrypted", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="PromptTemplate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.SlugField(
                        help_text="`screenshot`, `document` and `default` (for photos) are chosen automatically.",
                        unique=True,
                    ),
                ),
                ("text", models.TextField()),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("process", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("deadline", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("channel", models.CharField(choices=[("email", "Email"), ("webhook", "Webhook")], max_length=10)),
                ("text", models.TextField()),
                ("team_id", models.BigIntegerField(null=True)),
                ("user_id", models.BigIntegerField(null=True)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("key", "channel"), name="one_alert_per_key")],
            },
        ),
        migrations.CreateModel(
            name="Allowance",
            fields=[
                ("key", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("used", models.BigIntegerField(default=0)),
                ("held", models.BigIntegerField(default=0)),
                ("ends_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("held__gte", 0), ("used__gte", 0)), name="allowance_not_negative"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("day", models.DateField()),
                ("team_id", models.BigIntegerField()),
                ("team_name", models.CharField(max_length=100, verbose_name="team")),
                ("user_id", models.BigIntegerField()),
                ("user_name", models.CharField(max_length=150, verbose_name="user")),
                ("provider_name", models.CharField(blank=True, max_length=200, verbose_name="provider")),
                ("description_id", models.CharField(blank=True, max_length=28)),
                ("model", models.CharField(max_length=200)),
                ("input_price", models.PositiveBigIntegerField()),
                ("cached_input_price", models.PositiveBigIntegerField()),
                ("output_price", models.PositiveBigIntegerField()),
                ("input_tokens", models.PositiveBigIntegerField()),
                ("cached_tokens", models.PositiveBigIntegerField()),
                ("output_tokens", models.PositiveBigIntegerField()),
                ("cost_micros", models.PositiveBigIntegerField()),
                ("estimated", models.BooleanField(default=False)),
                ("latency_ms", models.PositiveBigIntegerField()),
                ("fault", models.CharField(blank=True, max_length=20)),
                ("detail", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=[
                            "day",
                            "team_id",
                            "user_id",
                            "provider_name",
                            "fault",
                            "estimated",
                            "input_tokens",
                            "output_tokens",
                            "cost_micros",
                            "latency_ms",
                        ],
                        name="attempt_report",
                    ),
                    models.Index(condition=models.Q(("fault__gt", "")), fields=["at"], name="attempt_failures"),
                ],
            },
        ),
        migrations.CreateModel(
            name="DayTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("team_id", models.BigIntegerField()),
                ("user_id", models.BigIntegerField()),
                ("provider_name", models.CharField(blank=True, max_length=200)),
                ("requests", models.PositiveBigIntegerField(default=0)),
                ("cache_hits", models.PositiveBigIntegerField(default=0)),
                ("teammate_hits", models.PositiveBigIntegerField(default=0)),
                ("errors", models.PositiveBigIntegerField(default=0)),
                ("provider_calls", models.PositiveBigIntegerField(default=0)),
                ("failed_calls", models.PositiveBigIntegerField(default=0)),
                ("estimated_calls", models.PositiveBigIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cost_micros", models.PositiveBigIntegerField(default=0)),
                ("saved_micros", models.PositiveBigIntegerField(default=0)),
                ("answering_ms", models.PositiveBigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("day", "team_id", "user_id", "provider_name"), name="one_total_per_day"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ImageData",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="original",
                        serialize=False,
                        to="describer.image",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Description",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "public_id",
                    models.CharField(
                        default=describer.models.content.new_description_id,
                        max_length=28,
                        unique=True,
                        verbose_name="id",
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("options", models.JSONField()),
                ("instructions", models.TextField()),
                ("counted_on", models.DateField(blank=True, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("claim", models.CharField(blank=True, max_length=32)),
                ("lost_runs", models.PositiveSmallIntegerField(default=0)),
                ("deadline", models.DateTimeField()),
                ("text", models.TextField(blank=True)),
                ("provider_name", models.CharField(blank=True, max_length=200, verbose_name="provider")),
                ("model", models.CharField(blank=True, max_length=200)),
                ("cost_micros", models.PositiveBigIntegerField(default=0)),
                ("stale_at", models.DateTimeField(blank=True, null=True)),
                ("error_code", models.CharField(blank=True, max_length=30)),
                ("error_message", models.TextField(blank=True)),
                ("retry_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="descriptions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="descriptions",
                        to="describer.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("conversation", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64)),
                ("text", models.TextField()),
                ("last_used_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pins", to="describer.image"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(help_text="Developers can ask for it by this name.", unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=describer.models.configuration.provider_kinds, max_length=20, verbose_name="dialect"
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Empty for the vendor's own.",
                        max_length=500,
                        validators=[describer.models.configuration.validate_base_url],
                        verbose_name="base URL",
                    ),
                ),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                ("encrypted_headers", models.TextField(blank=True, editable=False)),
                ("extra_body", models.JSONField(blank=True, default=dict, verbose_name="extra body fields")),
                ("enabled", models.BooleanField(default=True)),
                (
                    "position",
                    models.PositiveIntegerField(
                        db_index=True, default=0, help_text="Lowest first. OCR is always last."
                    ),
                ),
                (
                    "timeout_seconds",
                    models.PositiveIntegerField(
                        default=120,
                        validators=[
                            django.core.validators.MinValueValidator(10),
                            django.core.validators.MaxValueValidator(600),
                        ],
                    ),
                ),
                (
                    "max_output_tokens",
                    models.PositiveIntegerField(
                        default=4096, validators=[django.core.validators.MinValueValidator(16)]
                    ),
                ),
                (
                    "max_edge",
                    models.PositiveIntegerField(
                        default=2048,
                        validators=[
                            django.core.validators.MinValueValidator(256),
                            django.core.validators.MaxValueValidator(8000),
                        ],
                        verbose_name="largest image edge",
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        default=16,
                        help_text="Calls at once, from each worker process.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                ("input_price", accounts.money.MicrosField(blank=True, help_text="USD per million tokens.", null=True)),
                (
                    "cached_input_price",
                    accounts.money.MicrosField(blank=True, help_text="Empty for the input price.", null=True),
                ),
                (
                    "output_price",
                    accounts.money.MicrosField(blank=True, help_text="USD per million tokens.", null=True),
                ),
                ("failures", models.PositiveIntegerField(default=0, editable=False)),
                ("paused_until", models.DateTimeField(editable=False, null=True)),
                ("last_error", models.TextField(blank=True, editable=False)),
                (
                    "teams",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Matters only to teams that may not use every provider.",
                        related_name="providers",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Request",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("day", models.DateField()),
                ("team_id", models.BigIntegerField()),
                ("team_name", models.CharField(max_length=100, verbose_name="team")),
                ("user_id", models.BigIntegerField()),
                ("user_name", models.CharField(max_length=150, verbose_name="user")),
                ("provider_name", models.CharField(blank=True, max_length=200, verbose_name="provider")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("hit", "Cache hit"),
                            ("teammate", "Cache hit, from a teammate"),
                            ("miss", "Miss"),
                            ("error", "Error"),
                        ],
                        max_length=10,
                    ),
                ),
                ("saved_micros", models.PositiveBigIntegerField(default=0)),
                ("awaits", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["day", "team_id", "user_id", "provider_name", "outcome", "saved_micros"],
                        name="request_report",
                    ),
                    models.Index(
                        condition=models.Q(("awaits__isnull", False)), fields=["awaits"], name="request_awaits"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Upstream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(unique=True)),
                (
                    "url",
                    models.CharField(
                        help_text="What ANTHROPIC_BASE_URL would be set to.",
                        max_length=500,
                        validators=[describer.models.configuration.validate_base_url],
                        verbose_name="URL",
                    ),
                ),
                ("all_teams", models.BooleanField(default=True, verbose_name="open to every team")),
                (
                    "sighted_models",
                    models.TextField(
                        blank=True,
                        help_text="Models that can see, and so keep their images. One name a line; * matches anything.",
                    ),
                ),
                (
                    "teams",
                    models.ManyToManyField(
                        blank=True,
                        help_text="When not open to every team.",
                        related_name="upstreams",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["last_used_at"], name="describer_i_last_us_d77b47_idx"),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(fields=("team", "sha256"), name="one_image_per_hash"),
        ),
        migrations.AddIndex(
            model_name="description",
            index=models.Index(fields=["image", "key"], name="describer_d_image_i_0a8ed8_idx"),
        ),
        migrations.AddIndex(
            model_name="description",
            index=models.Index(fields=["state"], name="describer_d_state_97e404_idx"),
        ),
        migrations.AddIndex(
            model_name="description",
            index=models.Index(fields=["last_used_at"], name="describer_d_last_us_4c16b7_idx"),
        ),
        migrations.AddIndex(
            model_name="description",
            index=models.Index(condition=models.Q(("stale_at__isnull", False)), fields=["stale_at"], name="stand_ins"),
        ),
        migrations.AddConstraint(
            model_name="description",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ("queued", "running"))), fields=("image", "key"), name="single_flight"
            ),
        ),
        migrations.AddConstraint(
            model_name="pin",
            constraint=models.UniqueConstraint(fields=("user", "conversation", "digest"), name="one_pin_per_image"),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("enabled", False),
                    models.Q(("input_price__isnull", False), ("output_price__isnull", False)),
                    _connector="OR",
                ),
                name="enabled_provider_has_prices",
                violation_error_message="Enter its input and output prices before enabling it. Zero is fine.",
            ),
        ),
        migrations.RunPython(store_images_as_they_are, migrations.RunPython.noop),
    ]
