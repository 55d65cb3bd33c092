from mturk.cli.command import MarketCommand


class Command(MarketCommand):
    help = "Hire, review and pay workers on Amazon Mechanical Turk. Sandbox unless --live."
    market = "mturk"
