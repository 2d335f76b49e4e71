# One round of trials, for all the searches at once. It is a checkpoint because their scores decide what comes next.
checkpoint tune:
    input:
        lambda wildcards: targets.trial_receipts(wildcards.target, int(wildcards.round)),
    output:
        touch(RECEIPTS / "{target}" / "round-{round}"),
    localrule: True
    message:
        "Round {wildcards.round} of tuning has ended"
