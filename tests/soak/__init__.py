"""A seeded soak: people talk to a real bot process while everything around it fails, and the damage is counted.

Twelve people ask for Tasks, most with an attached file, for plans of five steps, and for studies of four trials. They
then approve with a double click, reject, ignore the card, or leave it to someone who may not approve. They stop some
studies, and the model asks for trials that are out of bounds, repeated or over budget. Two schedules fire every minute,
which only the soak's copy of the bot allows. The seed fixes the talk and the order of faults, but not their timing.
Slack's rate limits are off, and it retries events within seconds.

faults.py lists what goes wrong, and counts.py what is counted. Any count above 0 fails the soak, which then keeps the
bot's log, its database and Slack's transcript. test_soak.py soaks copies of the bot that are broken on purpose, which
the counts must catch.
"""
