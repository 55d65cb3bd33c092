import django.core.validators
import django.db.models.deletion
import mturk.models.offers
from decimal import Decimal
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotator', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Account',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('budget', models.DecimalField(blank=True, decimal_places=2, max_digits=12, null=True)),
                ('currency', models.CharField(default='USD', help_text='Of real money.', max_length=3)),
                ('key', models.CharField(default=mturk.models.offers.new_secret, help_text='Names it in the markets.', max_length=64)),
                ('synced_at', models.DateTimeField(blank=True, null=True)),
                ('problems', models.JSONField(blank=True, default=list, help_text='Those of the last sync.')),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.project')),
            ],
        ),
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('market', models.CharField(choices=[('mturk', 'Mechanical Turk'), ('prolific', 'Prolific')], max_length=20)),
                ('live', models.BooleanField(default=False, help_text='Hire real people for real money.')),
                ('endpoint', models.CharField(max_length=500)),
                ('public_url', models.CharField(max_length=1000)),
                ('stage', models.CharField(max_length=20)),
                ('reward', models.DecimalField(decimal_places=2, help_text='For one visit.', max_digits=6, validators=[django.core.validators.MinValueValidator(Decimal('0.01'))])),
                ('bundle', models.PositiveSmallIntegerField(help_text='Tasks in one visit.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)])),
                ('count', models.PositiveIntegerField(blank=True, help_text='The most visits to have on offer at once.', null=True, validators=[django.core.validators.MinValueValidator(1)])),
                ('title', models.CharField(max_length=255)),
                ('description', models.TextField(max_length=10000)),
                ('minutes', models.PositiveIntegerField(help_text='The time allowed for one visit.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1440)])),
                ('days', models.PositiveSmallIntegerField(default=7, help_text='How long it stays on offer.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(90)])),
                ('min_approval_rate', models.PositiveSmallIntegerField(blank=True, help_text='Percent.', null=True, validators=[django.core.validators.MaxValueValidator(100)])),
                ('min_approved', models.PositiveIntegerField(blank=True, help_text='Earlier approved submissions.', null=True)),
                ('countries', models.CharField(blank=True, help_text='Codes, such as US, GB.', max_length=200)),
                ('review', models.BooleanField(default=False, help_text='Wait for a person to approve each submission.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('fee', models.DecimalField(decimal_places=2, help_text='For one visit.', max_digits=8)),
                ('currency', models.CharField(max_length=3)),
                ('expected_seconds', models.PositiveIntegerField()),
                ('by_autopilot', models.BooleanField(default=False)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.project')),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name_plural': 'batches',
            },
        ),
        migrations.CreateModel(
            name='Listing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('places', models.PositiveIntegerField()),
                ('token', models.CharField(default=mturk.models.offers.new_secret, max_length=64, unique=True)),
                ('secret', models.CharField(default=mturk.models.offers.new_secret, max_length=64, unique=True)),
                ('completion_code', models.CharField(default=mturk.models.offers.new_completion_code, max_length=20)),
                ('market_id', models.CharField(blank=True, max_length=100)),
                ('state', models.CharField(choices=[('planned', 'Planned'), ('sending', 'Sending'), ('open', 'Open'), ('closed', 'Closed'), ('cancelled', 'Cancelled')], db_index=True, default='planned', max_length=10)),
                ('tries', models.PositiveIntegerField(default=0)),
                ('tried_at', models.DateTimeField(blank=True, null=True)),
                ('withdrawn', models.BooleanField(default=False, help_text='It is to be taken off the market.')),
                ('expired', models.BooleanField(default=False, help_text='The market has taken it off.')),
                ('deleted', models.BooleanField(default=False, help_text='The market no longer has it.')),
                ('watch_until', models.DateTimeField(blank=True, help_text='Read until then for late news, though closed.', null=True)),
                ('error', models.TextField(blank=True)),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='listings', to='mturk.batch')),
            ],
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('submission_key', models.CharField(max_length=64)),
                ('worker_id', models.CharField(max_length=64)),
                ('receipt', models.CharField(default=mturk.models.offers.new_secret, max_length=64, unique=True)),
                ('concern', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('visit', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='attempt', to='annotator.visit')),
                ('listing', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='mturk.listing')),
            ],
        ),
        migrations.CreateModel(
            name='Payout',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('amount', models.DecimalField(decimal_places=2, max_digits=10)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('worker', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.worker')),
            ],
        ),
        migrations.CreateModel(
            name='PieceRate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('rate', models.DecimalField(decimal_places=2, max_digits=6)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.project')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(db_index=True, help_text='Its id in the market.', max_length=64)),
                ('worker_id', models.CharField(max_length=64)),
                ('status', models.CharField(choices=[('submitted', 'Submitted'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('abandoned', 'Returned or timed out')], db_index=True, max_length=10)),
                ('concern', models.CharField(blank=True, help_text='Why a person must decide.', max_length=200)),
                ('decision', models.CharField(blank=True, choices=[('approve', 'Approve'), ('reject', 'Reject'), ('reverse', 'Reverse')], help_text='Stored before the market is told.', max_length=10)),
                ('reason', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('seconds', models.FloatField(blank=True, help_text='From arrival to finish.', null=True)),
                ('submitted_at', models.DateTimeField()),
                ('attempt', models.OneToOneField(blank=True, help_text="Set only if the market's record and ours match.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='submission', to='mturk.attempt')),
                ('decided_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('listing', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='mturk.listing')),
            ],
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(help_text='Names the event, so once only.', max_length=100, unique=True)),
                ('kind', models.CharField(choices=[('reward', 'Reward'), ('bonus', 'Bonus'), ('correction', 'Fee correction'), ('piece', 'Piece rate')], max_length=10)),
                ('live', models.BooleanField(help_text="Real money. The rest is the sandbox's.")),
                ('market', models.CharField(blank=True, max_length=20)),
                ('stage', models.CharField(max_length=20)),
                ('payee', models.CharField(blank=True, max_length=200)),
                ('amount', models.DecimalField(decimal_places=2, help_text='To the worker.', max_digits=10)),
                ('fee', models.DecimalField(decimal_places=2, help_text='To the market.', max_digits=10)),
                ('currency', models.CharField(max_length=3)),
                ('note', models.TextField(blank=True)),
                ('seconds', models.FloatField(blank=True, help_text='The work a reward is for.', null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('assignment', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='ledger_entry', to='annotator.assignment')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.project')),
                ('worker', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.worker')),
                ('listing', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='mturk.listing')),
                ('submission', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='mturk.submission')),
            ],
            options={
                'verbose_name_plural': 'ledger entries',
            },
        ),
        migrations.CreateModel(
            name='Bonus',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('amount', models.DecimalField(decimal_places=2, max_digits=8)),
                ('fee', models.DecimalField(decimal_places=2, max_digits=8)),
                ('reason', models.CharField(max_length=1024)),
                ('token', models.CharField(default=mturk.models.offers.new_secret, max_length=64, unique=True)),
                ('state', models.CharField(choices=[('planned', 'Planned'), ('sending', 'Sending'), ('unknown', 'Unknown'), ('paid', 'Paid'), ('failed', 'Failed')], db_index=True, default='planned', max_length=10)),
                ('tries', models.PositiveIntegerField(default=0)),
                ('tried_at', models.DateTimeField(blank=True, null=True)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='bonuses', to='mturk.submission')),
            ],
            options={
                'verbose_name_plural': 'bonuses',
            },
        ),
        migrations.CreateModel(
            name='Autopilot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('market', models.CharField(choices=[('mturk', 'Mechanical Turk'), ('prolific', 'Prolific')], max_length=20)),
                ('live', models.BooleanField(default=False, help_text='Hire real people for real money.')),
                ('endpoint', models.CharField(max_length=500)),
                ('public_url', models.CharField(max_length=1000)),
                ('stage', models.CharField(max_length=20)),
                ('reward', models.DecimalField(decimal_places=2, help_text='For one visit.', max_digits=6, validators=[django.core.validators.MinValueValidator(Decimal('0.01'))])),
                ('bundle', models.PositiveSmallIntegerField(help_text='Tasks in one visit.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)])),
                ('count', models.PositiveIntegerField(blank=True, help_text='The most visits to have on offer at once.', null=True, validators=[django.core.validators.MinValueValidator(1)])),
                ('title', models.CharField(max_length=255)),
                ('description', models.TextField(max_length=10000)),
                ('minutes', models.PositiveIntegerField(help_text='The time allowed for one visit.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1440)])),
                ('days', models.PositiveSmallIntegerField(default=7, help_text='How long it stays on offer.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(90)])),
                ('min_approval_rate', models.PositiveSmallIntegerField(blank=True, help_text='Percent.', null=True, validators=[django.core.validators.MaxValueValidator(100)])),
                ('min_approved', models.PositiveIntegerField(blank=True, help_text='Earlier approved submissions.', null=True)),
                ('countries', models.CharField(blank=True, help_text='Codes, such as US, GB.', max_length=200)),
                ('review', models.BooleanField(default=False, help_text='Wait for a person to approve each submission.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('note', models.TextField(blank=True, help_text='Why it is not publishing.')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.project')),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'market', 'stage'), name='one_autopilot')],
            },
        ),
        migrations.CreateModel(
            name='Exclusion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('market', models.CharField(choices=[('mturk', 'Mechanical Turk'), ('prolific', 'Prolific')], max_length=20)),
                ('worker_id', models.CharField(max_length=64)),
                ('reason', models.TextField(blank=True)),
                ('blocked_at', models.CharField(blank=True, help_text='The endpoint where they are also blocked.', max_length=500)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.project')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'market', 'worker_id'), name='one_exclusion')],
            },
        ),
        migrations.AddConstraint(
            model_name='listing',
            constraint=models.CheckConstraint(condition=models.Q(('market_id', ''), ('state', 'open'), _negated=True), name='open_listings_have_an_id'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(fields=['listing', 'submission_key'], name='attempt_by_key'),
        ),
        migrations.AddConstraint(
            model_name='piecerate',
            constraint=models.UniqueConstraint(fields=('project', 'stage'), name='one_piece_rate'),
        ),
        migrations.AddConstraint(
            model_name='submission',
            constraint=models.UniqueConstraint(fields=('listing', 'key'), name='one_submission'),
        ),
        migrations.AddIndex(
            model_name='entry',
            index=models.Index(fields=['project', 'live', 'stage', 'market', 'payee', 'kind', 'seconds', 'amount', 'fee'], name='entry_totals'),
        ),
        migrations.AddConstraint(
            model_name='bonus',
            constraint=models.CheckConstraint(condition=models.Q(('amount__gt', 0)), name='positive_bonus'),
        ),
    ]
