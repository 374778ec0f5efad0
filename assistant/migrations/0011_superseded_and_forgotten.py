import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('assistant', '0010_channels'),
        ('orchestration', '0009_relayed_runs'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='forgotten',
            name='memory',
            field=models.ForeignKey(blank=True, help_text='Set if this is only an earlier wording of a memory that is still held.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='assistant.memory'),
        ),
        migrations.AddField(
            model_name='forgotten',
            name='run',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='orchestration.run'),
        ),
        migrations.AddField(
            model_name='forgotten',
            name='statements',
            field=models.JSONField(default=list, help_text='Hashes of the terms of each sentence.'),
        ),
        migrations.AddField(
            model_name='watch',
            name='left_out',
            field=models.JSONField(blank=True, default=list, help_text='Folders in it that the user has given up.'),
        ),
        migrations.AlterField(
            model_name='memory',
            name='key',
            field=models.TextField(blank=True, help_text='A new memory with the same key takes its place.'),
        ),
        migrations.CreateModel(
            name='Superseded',
            fields=[
                ('id', models.BigIntegerField(help_text='The id that it had as a memory.', primary_key=True, serialize=False)),
                ('layer', models.CharField(choices=[('episode', 'Episode'), ('project', 'Project'), ('knowledge', 'Knowledge'), ('persona', 'Preference')], max_length=16)),
                ('text', models.TextField()),
                ('at', models.DateTimeField()),
                ('source', models.CharField(choices=[('user', 'Written by you'), ('conversation', 'From a conversation'), ('reading', 'From something an agent read'), ('discovery', 'From a discovery'), ('project', 'From a project'), ('habit', 'From a habit')], max_length=16)),
                ('local_only', models.BooleanField(default=False)),
                ('run', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='orchestration.run')),
                ('successor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='superseded', to='assistant.memory')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'superseded memory',
                'ordering': ['-id'],
            },
        ),
    ]
