"""The same trials in oTree at its fastest: one live page, a row an answer, a group a player."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "spam"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Answer(ExtraModel):
    player = models.Link(Player)
    step = models.IntegerField()
    value = models.StringField()
    rt_ms = models.FloatField()


def creating_session(subsession):
    # Each live message reads every player of its group.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


class Trials(Page):
    @staticmethod
    def live_method(player, data):
        Answer.create(player=player, step=data["step"], value=data["value"], rt_ms=data["rt_ms"])
        return {player.id_in_group: {"result": "stored"}}


page_sequence = [Trials]
