"""The Zoo with bands beside the two cheapest peers, mlforecast with a ridge and augurs, on one thread each."""

from statistics import geometric_mean

from benches._measure import show
from benches.suite import chosen_tasks, run, task_parser

PEERS = ("ridge", "augurs")


def main() -> None:
    parser = task_parser(__doc__, windows=2)
    parser.add_argument(
        "--budget", type=float, default=0.15, help="seconds for which a call is repeated, for its least"
    )
    given = parser.parse_args()
    tasks = chosen_tasks(parser, given)
    scores = run.score(tasks, ["zoo", *PEERS], 1, given.windows, given.budget)
    leads = {name: min(row[peer]["seconds"] for peer in PEERS) / row["zoo"]["seconds"] for name, row in scores.items()}
    rows = []
    for name in sorted(leads, key=leads.__getitem__):
        calls = min(given.windows, tasks[name].windows)
        times = [f"{1e3 * each['seconds'] / calls:,.1f}" for each in scores[name].values()]
        rows.append([f"`{name}`", *times, f"{leads[name]:.2f}"])
    rows.append(["**Geometric mean**", "", "", "", f"{geometric_mean(leads.values()):.2f}"])
    show("CPU time of a call", ["Task", "Zoo, ms", "Ridge, ms", "augurs, ms", "Times faster than the faster"], rows)
    errors = {peer: [row[peer]["mase"] / row["zoo"]["mase"] for row in scores.values()] for peer in PEERS}
    rows = [[peer, f"{geometric_mean(ratios):.3f}"] for peer, ratios in errors.items()]
    show("Error on these windows", ["Peer", "Its MASE over the Zoo's, geometric mean"], rows)
