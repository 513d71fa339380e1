"""Model-written posts for the diary, all of Tuesday 5 May 2026 or the day after."""

from datetime import UTC, date, datetime, timedelta

from localevents.records import Post

TUESDAY = datetime(2026, 5, 5, 10, tzinfo=UTC)

# name: (date, category, town, posts)
PLANS = {
    "march": (date(2026, 5, 9), "protest", "Leeds", [
        "March against the library closures next Saturday, meet at Leeds town hall at 11am",
        "Who's coming to the library demo on 9 May? Bring placards",
        "Protest on Saturday in Leeds to save our libraries, please share",
        "making a banner for the library closures protest this saturday",
    ]),
    "gig": (date(2026, 5, 9), "concert", "Leeds", [
        "The Paper Otters play Leeds on Saturday, tickets still available",
        "got tickets for the paper otters gig on May 9th!!",
        "Paper Otters live in Leeds this Saturday, doors 7.30pm",
    ]),
    "marathon": (date(2026, 5, 17), "sport", "Leeds", [
        "Leeds marathon is on 17 May, come and cheer the runners",
        "Running the marathon on Sunday 17th, wish me luck",
        "Volunteers needed for the Leeds marathon on May 17",
        "can't believe the marathon is next Sunday, I'm not ready to run it",
    ]),
    "streik": (date(2026, 5, 11), "protest", "Leipzig", [
        "Am 11. Mai Demo gegen die Mieterhöhungen in Leipzig, 17 Uhr",
        "Nächsten Montag ist Mietendemo in Leipzig, kommt alle! Gegen Mieterhöhungen",
        "Wer geht am 11.05. zur Demo gegen die Mieterhöhungen?",
    ]),
    "feria": (date(2026, 5, 15), "gathering", "Zaragoza", [
        "La feria del libro de Zaragoza abre el 15 de mayo",
        "El viernes 15 empieza la feria del libro, habrá firmas",
        "Nos vemos el 15 de mayo en la feria del libro de Zaragoza",
    ]),
    "orchestre": (date(2026, 5, 7), "concert", "Nantes", [
        "Concert gratuit de l'orchestre des Mouettes jeudi à Nantes, 20h30",
        "Qui vient écouter l'orchestre des Mouettes le 7 mai ?",
        "Jeudi prochain concert des Mouettes à Nantes, j'ai hâte",
    ]),
    "greve": (date(2026, 5, 13), "protest", "Recife", [
        "Ato dos professores no Recife dia 13 de maio, às 9h",
        "Professores convocam protesto para 13 de maio no Recife",
        "Dia 13 de maio todos ao protesto dos professores!",
    ]),
    "braderie": (date(2026, 5, 10), "gathering", "Utrecht", [
        "Zondag is er een braderie met kraampjes in Utrecht",
        "Op 10 mei staan we op de braderie in Utrecht, kom langs!",
        "Wie gaat er aanstaande zondag naar de braderie?",
    ]),
    "miting": (date(2026, 5, 12), "protest", "Novosibirsk", [
        "12 мая в Новосибирске пройдёт митинг против вырубки парка",
        "Приходите 12 мая на митинг против вырубки!",
        "Митинг против вырубки согласовали на 12 мая в Новосибирске",
    ]),
    "yinyue": (date(2026, 5, 16), "concert", "Chengdu", [
        "5月16日成都草莓音乐节开票了",
        "下周六去成都看草莓音乐节，有人一起吗",
        "草莓音乐节定在5月16号，阵容公布了",
    ]),
}  # fmt: skip
NOT_PLANS = {
    "forecast": [
        "Storm warning for Leeds on Friday, gales and heavy rain expected",
        "They say the storm hits Friday, gales of 70mph",
        "Forecast for Friday: storm and gales across Leeds",
    ],
    "memory": [
        "The warehouse blaze on Saturday was the worst I ever saw",
        "Police arrested a man over the warehouse blaze on Saturday",
        "Still can't believe what the warehouse blaze did on Saturday, it was awful",
    ],
    "chatter": ["dentist on Thursday, ugh", "is it Friday yet", "back to work tomorrow", "so tired, roll on Saturday"],
    "copies": ["Mega mattress sale on Saturday in Leeds, come along"] * 4,
}
MONOLOGUE = ["My kazoo recital is on 20 May", "Come to my kazoo recital on May 20", "kazoo recital, 20 May, tickets"]


def posts() -> list[Post]:
    texts = {name: plan[3] for name, plan in PLANS.items()} | NOT_PLANS | {"monologue": MONOLOGUE}
    made = [
        Post(
            id=f"{name}-{n}", time=TUESDAY + timedelta(hours=n), text=text, author=name + str(n) * (name != "monologue")
        )
        for name, each in texts.items()
        for n, text in enumerate(each)
    ]
    return sorted(made, key=lambda post: post.time)
