import django.db.models.deletion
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
            name='GpuWorker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('seen_at', models.DateTimeField()),
            ],
            options={
                'verbose_name': 'GPU worker',
            },
        ),
        migrations.CreateModel(
            name='Audit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('format', models.PositiveSmallIntegerField()),
                ('report', models.JSONField()),
                ('marker', models.JSONField(help_text='Changes when the accepted questions do.')),
                ('adviser', models.BinaryField(blank=True, help_text='The network that advises writers.')),
                ('created_at', models.DateTimeField()),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotator.project')),
            ],
        ),
        migrations.CreateModel(
            name='GpuJob',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('function', models.CharField(max_length=200)),
                ('arguments', models.JSONField(blank=True, default=dict)),
                ('brief', models.BooleanField(default=False, help_text='Goes before jobs that take long.')),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=10)),
                ('attempt', models.PositiveIntegerField(default=0, help_text='Only the latest may write.')),
                ('deaths', models.PositiveSmallIntegerField(default=0, help_text='Workers lost in a row.')),
                ('cancel_requested', models.BooleanField(default=False)),
                ('worker', models.CharField(blank=True, max_length=200)),
                ('step', models.CharField(blank=True, max_length=200)),
                ('done', models.BigIntegerField(default=0)),
                ('total', models.BigIntegerField(blank=True, null=True)),
                ('notices', models.JSONField(blank=True, default=list)),
                ('result', models.JSONField(blank=True, null=True)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('heartbeat_at', models.DateTimeField(blank=True, null=True)),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='gpu_jobs', to='annotator.project')),
            ],
            options={
                'verbose_name': 'GPU job',
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('task', models.CharField(max_length=8)),
                ('model', models.CharField(help_text="A kind of model, or any other's name.", max_length=200)),
                ('inputs', models.CharField(blank=True, max_length=14)),
                ('settings', models.JSONField(blank=True, default=dict)),
                ('curve', models.JSONField(blank=True, default=list)),
                ('best_epoch', models.PositiveIntegerField(blank=True, null=True)),
                ('val_accuracy', models.FloatField(blank=True, null=True)),
                ('checkpoint', models.CharField(blank=True, help_text='Storage name.', max_length=200)),
                ('weights', models.CharField(blank=True, help_text='Storage name.', max_length=200)),
                ('weights_digest', models.CharField(blank=True, max_length=64)),
                ('backbone_digest', models.CharField(blank=True, max_length=64)),
                ('environment', models.JSONField(blank=True, default=dict, help_text='Device and versions.')),
                ('job', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='model.gpujob')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='annotator.project')),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='gpujob',
            name='run',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='model.run'),
        ),
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(choices=[('train', 'Train'), ('val', 'Val'), ('test', 'Test')], max_length=5)),
                ('tally', models.JSONField(help_text='[right, questions] for each question type.')),
                ('has_attention', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='model.run')),
            ],
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(max_length=8)),
                ('digest', models.CharField(help_text='SHA-256 of its questions.', max_length=64)),
                ('counts', models.JSONField(help_text='Questions in each split.')),
                ('baselines', models.JSONField(help_text='Tallies of the guesses that need no model, by split.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='run_snapshots', to='annotator.project')),
            ],
        ),
        migrations.AddField(
            model_name='run',
            name='snapshot',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='model.snapshot'),
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('qa_id', models.BigIntegerField()),
                ('type', models.CharField(max_length=5)),
                ('choice', models.PositiveSmallIntegerField(blank=True, help_text="A place among the snapshot's choices. 0 is the truth.", null=True)),
                ('credit', models.FloatField(help_text='1, 0, or 1/k if the truth is in a k-way tie.')),
                ('scores', models.JSONField(blank=True, default=list)),
                ('words', models.JSONField(blank=True, default=list)),
                ('maps', models.BinaryField(blank=True, help_text='14 × 14 float16 for each word.')),
                ('peak_x', models.FloatField(blank=True, help_text="A share of the photo's width.", null=True)),
                ('peak_y', models.FloatField(blank=True, null=True)),
                ('evaluation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='model.evaluation')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('evaluation', 'qa_id'), name='one_prediction')],
            },
        ),
        migrations.CreateModel(
            name='Reply',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('qa_id', models.BigIntegerField()),
                ('rotation', models.PositiveSmallIntegerField()),
                ('text', models.TextField(blank=True)),
                ('choice', models.PositiveSmallIntegerField(blank=True, help_text='0 is the truth. Empty if the reply could not be read.', null=True)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='replies', to='model.run')),
            ],
            options={
                'verbose_name_plural': 'replies',
                'constraints': [models.UniqueConstraint(fields=('run', 'qa_id', 'rotation'), name='one_reply')],
            },
        ),
        migrations.AddConstraint(
            model_name='evaluation',
            constraint=models.UniqueConstraint(fields=('run', 'split'), name='one_evaluation'),
        ),
        migrations.AddConstraint(
            model_name='snapshot',
            constraint=models.UniqueConstraint(fields=('project', 'task', 'digest'), name='one_run_snapshot'),
        ),
    ]
