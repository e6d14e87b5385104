templating: handlebars
