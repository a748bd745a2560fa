function love.conf(config)
    for _, name in ipairs({ "window", "graphics", "audio", "joystick" }) do config.modules[name] = false end
end
