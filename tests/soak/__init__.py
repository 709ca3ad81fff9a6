"""A seeded soak: people talk to a real bot process while everything around it fails, and the damage is counted.

Twelve people ask for Tasks and for plans of five steps. They then approve with a double click, reject, ignore the card,
or leave it to someone who may not approve. Two schedules fire every minute, which only the soak's copy of the bot
allows. The seed fixes the talk and the order of faults, but not their timing. Slack's rate limits are off, and it
retries events within seconds.

faults.py lists what goes wrong, and counts.py what is counted. Any count above 0 fails the soak, which then keeps the
bot's log, its database and Slack's transcript. test_soak.py soaks copies of the bot that are broken on purpose, which
the counts must catch.
"""
