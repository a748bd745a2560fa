function love.conf(config)
    config.window.title = "Gems"
    config.window.width, config.window.height = 640, 400
    config.modules.audio, config.modules.sound = false, false
end
