import annotator.models.workers
import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Analysis',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=20)),
                ('format', models.PositiveSmallIntegerField(default=0)),
                ('marker', models.CharField(help_text="Changes when the project's work does.", max_length=64)),
                ('data', models.JSONField(blank=True, null=True)),
                ('computed_at', models.DateTimeField(blank=True, null=True)),
                ('requested_at', models.DateTimeField(blank=True, null=True)),
            ],
            options={
                'verbose_name_plural': 'analyses',
            },
        ),
        migrations.CreateModel(
            name='Counter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=10)),
                ('value', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='GoldItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('good', models.BooleanField()),
                ('explanation', models.TextField(blank=True, help_text='Shown as feedback in the quiz.')),
                ('in_quiz', models.BooleanField(default=False)),
                ('active', models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('stages', models.JSONField(blank=True, default=list, help_text='Empty means every stage.')),
                ('on_team', models.BooleanField(default=False, help_text='In-house with a working link, so the queue can count on them.')),
                ('suspended', models.BooleanField(default=False)),
                ('simulated', models.BooleanField(default=False, help_text='A program, not a person.')),
                ('consented_at', models.DateTimeField(blank=True, null=True)),
                ('quiz_passed', models.BooleanField(blank=True, null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(blank=True, max_length=100)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('stages', models.JSONField(blank=True, default=list)),
                ('revoked', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Person',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('market', models.CharField(blank=True, help_text='Empty for in-house people.', max_length=20)),
                ('key', models.CharField(help_text='Their market id, or name in lower case.', max_length=200)),
                ('pseudonym', models.CharField(default=annotator.models.workers.new_pseudonym, max_length=30, unique=True)),
            ],
            options={
                'verbose_name_plural': 'people',
            },
        ),
        migrations.CreateModel(
            name='Photo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('image_id', models.BigIntegerField(help_text='Its id in exports.')),
                ('name', models.CharField(help_text='The file it came from.', max_length=500)),
                ('split', models.CharField(choices=[('train', 'Train'), ('val', 'Val'), ('test', 'Test')], max_length=5)),
                ('group', models.CharField(blank=True, help_text='A group shares one split.', max_length=200)),
                ('licence', models.CharField(blank=True, max_length=200)),
                ('credit', models.CharField(blank=True, max_length=500)),
                ('source_url', models.CharField(blank=True, max_length=500)),
                ('removed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='PhotoContent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sha256', models.CharField(max_length=64, unique=True)),
                ('width', models.PositiveIntegerField(help_text='Upright and full size.')),
                ('height', models.PositiveIntegerField()),
                ('original', models.CharField(help_text='Storage name of the untouched file.', max_length=200)),
                ('display', models.CharField(help_text='Storage name of the JPEG workers get.', max_length=200)),
                ('fingerprint', models.BigIntegerField(help_text='Close for near-identical shots.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='PhotoSighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=60, unique=True)),
                ('title', models.CharField(blank=True, max_length=200)),
                ('preset', models.CharField(default='paper', max_length=20)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('votes', models.PositiveSmallIntegerField(default=3, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(15)])),
                ('accept_at', models.PositiveSmallIntegerField(default=2)),
                ('early_stop', models.BooleanField(default=False, help_text='Buy no vote that cannot matter.')),
                ('second_look', models.BooleanField(default=False, help_text='Have someone who sees the photo check the wrong answers.')),
                ('study_seats', models.PositiveSmallIntegerField(default=5, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(25)])),
                ('blind', models.BooleanField(default=True, help_text='Keep blind tasks from people who have seen the photo.')),
                ('closed_team', models.BooleanField(default=True, help_text='Keep each photo from the last person who could do its blind work.')),
                ('writers_per_photo', models.PositiveSmallIntegerField(default=1, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(20)])),
                ('questions_per_photo', models.PositiveSmallIntegerField(default=7, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)])),
                ('keep_writing', models.BooleanField(default=False, help_text='Offer a photo to more writers until it has the wanted questions.')),
                ('type_mix', models.JSONField(blank=True, default=dict, help_text='A weight for each question type. Empty means even.')),
                ('train_percent', models.PositiveSmallIntegerField(default=50)),
                ('val_percent', models.PositiveSmallIntegerField(default=20)),
                ('lease_seconds', models.PositiveIntegerField(default=1200, validators=[django.core.validators.MinValueValidator(30), django.core.validators.MaxValueValidator(86400)])),
                ('paused_stages', models.JSONField(blank=True, default=list)),
                ('instructions', models.JSONField(blank=True, default=dict)),
                ('consent_text', models.TextField(blank=True, max_length=20000)),
                ('gold_share', models.FloatField(default=0, help_text='The share of votes that are gold items.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(0.5)])),
                ('gold_accuracy', models.FloatField(default=0.85, help_text='The share of gold items that a careful voter gets right.', validators=[django.core.validators.MinValueValidator(0.6), django.core.validators.MaxValueValidator(0.99)])),
                ('gold_suspend', models.BooleanField(default=False, help_text='Suspend a voter whose gold answers show they are not careful.')),
                ('quiz_required', models.BooleanField(default=False, help_text='New people must pass the entry quiz before they work.')),
                ('quiz_pass_share', models.FloatField(default=0.8, help_text='The share of the quiz to get right.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)])),
                ('hardening', models.JSONField(blank=True, default=dict, editable=False, help_text='How `harden` made it, if it did.')),
            ],
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('qa_id', models.BigIntegerField(help_text='Its id in exports.')),
                ('key', models.BigIntegerField(help_text='Shared by its copies in other projects.')),
                ('type', models.CharField(choices=[('what', 'what'), ('where', 'where'), ('when', 'when'), ('who', 'who'), ('why', 'why'), ('how', 'how'), ('which', 'which')], max_length=5)),
                ('text', models.TextField()),
                ('answer', models.TextField(blank=True, help_text='Telling only, as typed.')),
                ('wrong_answers', models.JSONField(blank=True, default=list, help_text='Telling only, as typed.')),
                ('borrowed_answers', models.JSONField(blank=True, default=list, help_text='Wrong answers that a model took from other questions.')),
                ('verbatim', models.BooleanField(default=False, help_text='Imported choices keep their style.')),
                ('votes_needed', models.PositiveSmallIntegerField(default=0)),
                ('accept_at', models.PositiveSmallIntegerField(default=0)),
                ('needs_wrong_choices', models.BooleanField(default=False)),
                ('needs_second_look', models.BooleanField(default=False)),
                ('needs_groundings', models.BooleanField(default=False)),
                ('ambiguity_seats', models.PositiveSmallIntegerField(default=0)),
                ('study_seats', models.PositiveSmallIntegerField(default=0)),
                ('state', models.CharField(choices=[('voting', 'Waiting for votes'), ('distracting', 'Waiting for wrong answers'), ('checking', 'Waiting for a second look'), ('stuck', 'Waiting for a reviewer'), ('accepted', 'Accepted'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn')], max_length=12)),
                ('good_votes', models.PositiveSmallIntegerField(default=0)),
                ('bad_votes', models.PositiveSmallIntegerField(default=0)),
                ('reviewed', models.BooleanField(default=False, help_text="A reviewer's decision is in force.")),
            ],
        ),
        migrations.CreateModel(
            name='QuestionSighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('question_key', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='QuizAnswer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('expected', models.BooleanField(help_text='The right vote when it was shown.')),
                ('good', models.BooleanField(blank=True, null=True)),
                ('superseded', models.BooleanField(default=False, help_text='They were allowed another try.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Report',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(choices=[('broken', 'Broken'), ('offensive', 'Offensive'), ('unanswerable', 'Unanswerable')], max_length=12)),
                ('note', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('resolved_at', models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=60)),
                ('format', models.PositiveSmallIntegerField(help_text="The version of its records' layout.")),
                ('records', models.CharField(help_text='Storage name: one JSON line a photo.', max_length=200)),
                ('facts', models.JSONField(help_text='The counts, rules and dataset card of that moment.')),
                ('sha256', models.CharField(help_text='Of the records and the facts together.', max_length=64)),
                ('exports', models.JSONField(default=dict, help_text='The checksum of each way it was written.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('revision', models.BigIntegerField(default=0, help_text="The reviewer's decision that made it necessary again, or 0.")),
                ('follows', models.BigIntegerField(default=0, help_text='The answer it builds on, or 0.')),
                ('brief', models.JSONField(blank=True, default=dict, help_text='More to show the worker.')),
                ('gold', models.BooleanField(default=False)),
                ('seats', models.PositiveSmallIntegerField()),
                ('free', models.PositiveSmallIntegerField(help_text='Seats on offer now.')),
                ('current', models.BooleanField(default=True, help_text='The pipeline still draws on it.')),
                ('position', models.BigIntegerField(db_index=True, help_text='A reopened task goes to the back.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('question_key', models.BigIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Visit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('task_limit', models.PositiveSmallIntegerField()),
                ('state', models.CharField(choices=[('unconfirmed', 'Unconfirmed'), ('confirmed', 'Confirmed'), ('void', 'Void')], default='unconfirmed', max_length=12)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('ends_at', models.DateTimeField(help_text='No task is handed out after this.')),
            ],
        ),
        migrations.CreateModel(
            name='WorkerToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Box',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('box_id', models.BigIntegerField(help_text='Its id in exports.')),
                ('name', models.TextField()),
                ('category', models.TextField(help_text='The name as it is compared: text.category(name).')),
                ('x', models.FloatField()),
                ('y', models.FloatField()),
                ('width', models.FloatField()),
                ('height', models.FloatField()),
                ('offered', models.BooleanField(default=False, help_text='Imported for reuse, whether or not a question cites it.')),
                ('merged_into', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.box')),
            ],
            options={
                'verbose_name_plural': 'boxes',
            },
        ),
        migrations.CreateModel(
            name='GoldPace',
            fields=[
                ('worker', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotator.worker')),
                ('credit', models.FloatField(default=0, help_text='The gold items they are owed.')),
                ('turn', models.PositiveIntegerField(default=0)),
                ('cleared', models.BooleanField(default=False, help_text='Gold has shown them to be careful.')),
            ],
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('accept', 'Accept'), ('reject', 'Reject'), ('correct', 'Correct'), ('send-back', 'Send Back'), ('remove-photo', 'Remove Photo'), ('keep-photo', 'Keep Photo'), ('suspend', 'Suspend')], max_length=12)),
                ('redo', models.JSONField(blank=True, default=list, help_text='The stages it outdates.')),
                ('changes', models.JSONField(blank=True, default=dict, help_text='What a correction set.')),
                ('before', models.JSONField(blank=True, default=dict, help_text='What an undo puts back.')),
                ('note', models.TextField(blank=True)),
                ('batch', models.UUIDField(blank=True, db_index=True, help_text='Shared in bulk.', null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('undone_at', models.DateTimeField(blank=True, null=True)),
                ('undone_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('user', models.ForeignKey(blank=True, help_text='Empty for a rule.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('worker', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='annotator.worker')),
            ],
        ),
        migrations.CreateModel(
            name='Cursor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('position', models.BigIntegerField()),
                ('worker', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.worker')),
            ],
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('state', models.CharField(choices=[('leased', 'Leased'), ('submitted', 'Submitted'), ('skipped', 'Skipped'), ('lapsed', 'Lapsed')], default='leased', max_length=10)),
                ('seat', models.PositiveSmallIntegerField(blank=True, null=True)),
                ('shuffle', models.PositiveSmallIntegerField(default=0, help_text="Which order this person's choices are in.")),
                ('claimed_at', models.DateTimeField()),
                ('expires_at', models.DateTimeField()),
                ('answer', models.JSONField(blank=True, null=True)),
                ('standing', models.CharField(blank=True, choices=[('counted', 'Counted'), ('provisional', 'Provisional'), ('surplus', 'Surplus'), ('set-aside', 'Set Aside')], max_length=12)),
                ('compromised', models.BooleanField(default=False, help_text='Given late, after being shown what the task had to hide.')),
                ('submitted_at', models.DateTimeField(blank=True, null=True)),
                ('seconds', models.FloatField(blank=True, help_text='From the claim, or from their last answer if later.', null=True)),
                ('worker', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='annotator.worker')),
            ],
        ),
        migrations.CreateModel(
            name='Grounding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('mention', 'Mention'), ('answer', 'Answer'), ('wrong', 'Wrong')], default='mention', max_length=7)),
                ('position', models.PositiveSmallIntegerField(default=0, help_text='Its order within the role.')),
                ('name', models.TextField(help_text='What the object is called here, as typed.')),
                ('mention_in', models.CharField(blank=True, help_text='question or answer', max_length=8)),
                ('start', models.PositiveIntegerField(blank=True, help_text='In code points.', null=True)),
                ('end', models.PositiveIntegerField(blank=True, null=True)),
                ('box', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='groundings', to='annotator.box')),
            ],
        ),
        migrations.AddField(
            model_name='worker',
            name='invitation',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='workers', to='annotator.invitation'),
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('function', models.CharField(max_length=200)),
                ('arguments', models.JSONField(blank=True, default=dict)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], db_index=True, default='queued', max_length=10)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('step', models.CharField(blank=True, max_length=200)),
                ('done', models.BigIntegerField(default=0)),
                ('total', models.BigIntegerField(blank=True, null=True)),
                ('result', models.JSONField(blank=True, null=True)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('heartbeat_at', models.DateTimeField(auto_now_add=True)),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Lead',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=20)),
                ('worker', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.worker')),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('reviewer', 'Reviewer')], max_length=10)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='worker',
            name='person',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='workers', to='annotator.person'),
        ),
        migrations.AddConstraint(
            model_name='person',
            constraint=models.UniqueConstraint(fields=('market', 'key'), name='one_person'),
        ),
        migrations.AddField(
            model_name='lead',
            name='photo',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='decision',
            name='photo',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='box',
            name='photo',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='boxes', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='photo',
            name='content',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='photos', to='annotator.photocontent'),
        ),
        migrations.AddField(
            model_name='photosighting',
            name='content',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='sightings', to='annotator.photocontent'),
        ),
        migrations.AddField(
            model_name='photosighting',
            name='person',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.person'),
        ),
        migrations.AddField(
            model_name='worker',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='workers', to='annotator.project'),
        ),
        migrations.AddConstraint(
            model_name='project',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('accept_at', 0), ('votes', 0)), models.Q(('accept_at__gte', 1), ('accept_at__lte', models.F('votes'))), _connector='OR'), name='accept_within_votes', violation_error_message='The good votes needed must be between 1 and the votes.'),
        ),
        migrations.AddConstraint(
            model_name='project',
            constraint=models.CheckConstraint(condition=models.Q(('train_percent__lte', django.db.models.expressions.CombinedExpression(models.Value(100), '-', models.F('val_percent')))), name='splits_within_100', violation_error_message='The train and val shares add up to more than 100%%.'),
        ),
        migrations.AddField(
            model_name='photo',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='photos', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='membership',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='job',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='invitation',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='golditem',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='gold_items', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='decision',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='counter',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='box',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='boxes', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='analysis',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='analyses', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='question',
            name='answer_box',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.box'),
        ),
        migrations.AddField(
            model_name='question',
            name='author',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='annotator.worker'),
        ),
        migrations.AddField(
            model_name='question',
            name='groundings_source',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.assignment'),
        ),
        migrations.AddField(
            model_name='question',
            name='photo',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='question',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='question',
            name='source',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='written_questions', to='annotator.assignment'),
        ),
        migrations.AddField(
            model_name='question',
            name='wrong_choices_source',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.assignment'),
        ),
        migrations.AddField(
            model_name='grounding',
            name='question',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groundings', to='annotator.question'),
        ),
        migrations.AddField(
            model_name='golditem',
            name='question',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold', to='annotator.question'),
        ),
        migrations.AddField(
            model_name='decision',
            name='question',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='annotator.question'),
        ),
        migrations.AddField(
            model_name='questionsighting',
            name='person',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.person'),
        ),
        migrations.AddField(
            model_name='quizanswer',
            name='worker',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='quiz_answers', to='annotator.worker'),
        ),
        migrations.AddField(
            model_name='report',
            name='assignment',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='report', to='annotator.assignment'),
        ),
        migrations.AddField(
            model_name='report',
            name='photo',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='report',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='report',
            name='question',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='annotator.question'),
        ),
        migrations.AddField(
            model_name='snapshot',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='snapshots', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='task',
            name='author',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.worker'),
        ),
        migrations.AddField(
            model_name='task',
            name='content',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotator.photocontent'),
        ),
        migrations.AddField(
            model_name='task',
            name='photo',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='annotator.photo'),
        ),
        migrations.AddField(
            model_name='task',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='annotator.project'),
        ),
        migrations.AddField(
            model_name='task',
            name='question',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='annotator.question'),
        ),
        migrations.AddField(
            model_name='quizanswer',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='quiz_answers', to='annotator.task'),
        ),
        migrations.AddField(
            model_name='golditem',
            name='task',
            field=models.OneToOneField(blank=True, help_text="Empty while it is retired, or no reviewer's verdict covers its wording.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='gold_item', to='annotator.task'),
        ),
        migrations.AddField(
            model_name='assignment',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='annotator.task'),
        ),
        migrations.AddField(
            model_name='visit',
            name='worker',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='visits', to='annotator.worker'),
        ),
        migrations.AddField(
            model_name='assignment',
            name='visit',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='annotator.visit'),
        ),
        migrations.AddField(
            model_name='workertoken',
            name='visit',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='annotator.visit'),
        ),
        migrations.AddField(
            model_name='workertoken',
            name='worker',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='annotator.worker'),
        ),
        migrations.AddField(
            model_name='goldpace',
            name='last_task',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.task'),
        ),
        migrations.AddConstraint(
            model_name='cursor',
            constraint=models.UniqueConstraint(fields=('worker', 'stage'), name='one_cursor'),
        ),
        migrations.AddIndex(
            model_name='lead',
            index=models.Index(fields=['worker', 'stage', 'id'], name='leads_in_order'),
        ),
        migrations.AddConstraint(
            model_name='lead',
            constraint=models.UniqueConstraint(fields=('worker', 'stage', 'photo'), name='one_lead'),
        ),
        migrations.AddConstraint(
            model_name='photosighting',
            constraint=models.UniqueConstraint(fields=('person', 'content'), name='one_photo_sighting'),
        ),
        migrations.AddIndex(
            model_name='worker',
            index=models.Index(fields=['project', 'on_team'], name='worker_team'),
        ),
        migrations.AddConstraint(
            model_name='worker',
            constraint=models.UniqueConstraint(fields=('project', 'person'), name='one_worker'),
        ),
        migrations.AddConstraint(
            model_name='photo',
            constraint=models.UniqueConstraint(fields=('project', 'image_id'), name='one_image_id'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('user', 'project'), name='one_role'),
        ),
        migrations.AddConstraint(
            model_name='counter',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_counter'),
        ),
        migrations.AddConstraint(
            model_name='box',
            constraint=models.UniqueConstraint(fields=('project', 'box_id'), name='one_box_id'),
        ),
        migrations.AddConstraint(
            model_name='analysis',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_analysis'),
        ),
        migrations.AddIndex(
            model_name='question',
            index=models.Index(fields=['project', 'state', 'type'], name='question_funnel'),
        ),
        migrations.AddIndex(
            model_name='question',
            index=models.Index(fields=['photo', 'state'], name='question_on_photo'),
        ),
        migrations.AddIndex(
            model_name='question',
            index=models.Index(condition=models.Q(('bad_votes__gt', 0), ('good_votes__gt', 0), ('reviewed', False)), fields=['project', 'qa_id'], name='question_disputed'),
        ),
        migrations.AddConstraint(
            model_name='question',
            constraint=models.UniqueConstraint(fields=('project', 'qa_id'), name='one_qa_id'),
        ),
        migrations.AddConstraint(
            model_name='questionsighting',
            constraint=models.UniqueConstraint(fields=('person', 'question_key'), name='one_question_sighting'),
        ),
        migrations.AddConstraint(
            model_name='snapshot',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_snapshot'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('free__gt', 0)), fields=['project', 'stage', 'position'], name='task_open'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['photo', 'stage'], name='task_on_photo'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(fields=('question', 'stage', 'revision', 'follows', 'gold'), name='one_task'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(condition=models.Q(('question', None)), fields=('photo',), name='one_write_task'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(('free__lte', models.F('seats'))), name='free_within_seats'),
        ),
        migrations.AddConstraint(
            model_name='quizanswer',
            constraint=models.UniqueConstraint(condition=models.Q(('superseded', False)), fields=('worker', 'task'), name='one_quiz_answer'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['worker', 'submitted_at'], name='assignment_history'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('state', 'leased')), fields=['worker'], name='lease_by_worker'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('state', 'leased')), fields=['expires_at'], name='lease_by_expiry'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(fields=('task', 'seat'), name='one_holder_a_seat'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(fields=('task', 'worker'), name='one_seat_a_worker'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('answer__isnull', False), ('state', 'submitted'), models.Q(('standing', ''), _negated=True)), models.Q(models.Q(('state', 'submitted'), _negated=True), ('answer__isnull', True), ('standing', '')), _connector='OR'), name='answers_have_a_standing'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.CheckConstraint(condition=models.Q(('state', 'leased'), models.Q(('seat__isnull', False), ('standing__in', ['counted', 'provisional'])), models.Q(models.Q(('standing__in', ['counted', 'provisional']), _negated=True), ('seat', None)), _connector='OR'), name='standing_matches_seat'),
        ),
    ]
