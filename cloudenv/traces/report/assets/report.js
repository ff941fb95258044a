view.open(pageData);
