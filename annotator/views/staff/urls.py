from django.contrib.auth.views import LogoutView
from django.urls import include, path

from annotator.views.staff import account, jobs, overview, projects
from annotator.views.staff.navigation import add_page

add_page("Overview", "project", group="Collect", order=10, icon="overview")
add_page("Jobs", "jobs", group="Project", order=40, icon="jobs")

_in_project = [
    path("", overview.overview, name="project"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:job_id>/progress", jobs.job_progress, name="job-progress"),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("new-project/", projects.new_project, name="new-project"),
    path("sign-in/", account.SignIn.as_view(), name="login"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("setup/<str:key>/", account.setup, name="setup"),
    path("set-password/<uidb64>/<token>/", account.SetPassword.as_view(), name="set-password"),
    path("account/", account.account, name="account"),
    path("account/tokens/<int:token_id>/revoke", account.revoke_token, name="revoke-token"),
    path("projects/<slug:project>/", include(_in_project)),
]
