# The best estimate + steps left × the expected rise in the best mean.
_target_: tftrun.agents.information.KnowledgeGradient
