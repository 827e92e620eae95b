"""The flags with which a teacher takes part in rewriting."""

from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass

from fairseq_styletx.compat import option


@dataclass
class TeacherOptions(FairseqDataclass):
    teacher: str = option("", "checkpoint of a teacher, which then mends and judges the rewrites")
    teacher_rounds: int = option(2, "times that the teacher may mend a sentence's best rewrite")
    teacher_fluency: float = option(1.8, "weight of the teacher's log-probability")
    teacher_leftover: float = option(2.0, "cost of each nat by which a word favours another style")
    teacher_trust: float = option(0.4, "weight of the small model's own log-probability")
