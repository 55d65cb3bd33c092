from mturk.cli.command import MarketCommand


class Command(MarketCommand):
    help = "Hire, review and pay participants on Prolific. Nothing real happens without --live."
    market = "prolific"
