if (pageData.scoreboard) Object.assign(byId("scoreboard"), { href: pageData.scoreboard, hidden: false });
view.open(pageData);
